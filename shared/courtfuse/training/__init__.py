"""Training of person detectors. The only package that needs torch (the `train` extra)."""
