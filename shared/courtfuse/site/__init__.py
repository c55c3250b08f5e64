"""The site file: what the user says about a hall, checked and turned into geometry."""
