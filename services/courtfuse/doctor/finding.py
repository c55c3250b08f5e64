"""The result of one check."""

from typing import Literal, NamedTuple


class Finding(NamedTuple):
    """A `note` costs quality. With a `FIX`, part of the match would be lost."""

    verdict: Literal["ok", "note", "FIX"]
    topic: str
    words: str
