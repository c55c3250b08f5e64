"""The formats' names, which the command line needs before anything heavy is imported."""

from typing import Literal

Format = Literal["csv", "summary", "epts", "kinexon", "mot"]
