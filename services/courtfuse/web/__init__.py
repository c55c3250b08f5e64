"""The web page and its HTTP API: set up a site, watch it live, review runs and fetch their results."""
