"""TEMPORARY."""

from courtfuse.detection.detector import open_detector


class Model:
    def __init__(self, path):
        self.detector = open_detector(str(path))
