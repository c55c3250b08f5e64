"""review.json: its keys and their rules."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Annotated, Any, Literal, NamedTuple, Self

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, model_validator

MOST_PERIODS = 12

Text = Annotated[
    str, StringConstraints(strip_whitespace=True, max_length=80, pattern=r"^[^\p{Cc}\u2028\u2029\ufffe\uffff]*$")
]
Number = Annotated[str, StringConstraints(strip_whitespace=True, pattern=r"^[0-9]{0,3}$")]  # 00 is not 0
Seconds = Annotated[float, Field(ge=-86_400, le=2 * 86_400)]
Team = Literal[0, 1, 2]


class Value(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, coerce_numbers_to_str=True)


class Piece(NamedTuple):
    """From tick `start` up to `stop`, without a gap, `track` is `person`."""

    track: int
    start: int
    stop: int
    person: int


class Person(Value):
    name: Text = ""
    number: Number = ""
    team: Team | None = Field(default=None, description="0 or 1, 2 for neither, and null to go by the kit")
    keeper: bool = False
    dropped: bool = Field(default=False, description="a bystander, left out of everything")


class Interval(Value):
    start_s: Seconds
    stop_s: Seconds

    @model_validator(mode="after")
    def _forwards(self) -> Self:
        if self.stop_s <= self.start_s:
            raise ValueError("it must end after it starts")
        return self


class PeriodEntry(Interval):
    name: Text = ""
    first_team_attacks: Literal["east", "west"] | None = None


class TeamEntry(Value):
    name: Text = ""
    colour: Annotated[str, StringConstraints(pattern=r"^#[0-9a-fA-F]{6}$")] | None = None


class Sheet(Value):
    """What is known of the match apart from its people."""

    title: Text = ""
    teams: tuple[TeamEntry, TeamEntry] = (TeamEntry(), TeamEntry())
    periods: tuple[PeriodEntry, ...] = Field(default=(), max_length=MOST_PERIODS)
    stoppages: tuple[Interval, ...] = Field(default=(), max_length=1000)
    zones_km_h: tuple[Annotated[float, Field(ge=1, le=40)], ...] = Field(
        default=(), max_length=5, description="where each speed zone after the first begins; the last is sprinting"
    )

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if any(later.start_s < earlier.stop_s for earlier, later in pairwise(self.periods)):
            raise ValueError("each period must start after the one before it has ended")
        if any(later <= earlier for earlier, later in pairwise(self.zones_km_h)):
            raise ValueError("each speed zone must be faster than the one before it")
        return self


class Review(Value):
    """A track is the person with its own id, except in the `moved` pieces. `checked` are rows of crossings.parquet."""

    format: Literal[1] = 1
    tracks_crc32: int = Field(description="of the tracks that this is about")
    sheet: Sheet = Sheet()
    people: dict[int, Person] = {}
    moved: tuple[Piece, ...] = ()
    checked: tuple[int, ...] = ()


def first_fault(faults: Sequence[Mapping[str, Any]]) -> str:
    """Of those that pydantic lists."""
    fault = faults[0]
    return f"{'.'.join(map(str, fault['loc'])) or 'top level'}: {fault['msg'].removeprefix('Value error, ')}"
