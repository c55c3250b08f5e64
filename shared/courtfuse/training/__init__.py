"""Training of person detectors. The only package that needs torch (the `train` extra)."""

import os

# Read when torch loads. Threads that spin while they wait make training many times slower on a busy machine.
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
