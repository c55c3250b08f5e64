"""The one kind of error that users are shown without a traceback."""


class CourtfuseError(Exception):
    """A fault in the input or the surroundings. The message names the cause and, where there is one, the fix."""
