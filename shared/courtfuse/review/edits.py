"""The corrections that an analyst can make. Each turns a match into its next review."""

import re
from typing import Annotated, Literal

from pydantic import Field, ValidationError

from courtfuse.analytics.schedule import clock
from courtfuse.errors import CourtfuseError
from courtfuse.review.changes import free_id, relabelled, two_people, with_checked, with_people
from courtfuse.review.match import Match
from courtfuse.review.schema import Number, Person, Review, Seconds, Sheet, Team, Text, Value

_OVERLAP_S = 2.0  # a new track often starts a moment before the old one is given up
_ROSTER_LINE = re.compile(
    r"#?(?P<before>[0-9]{1,3})\b[\s.,;:|)-]*(?P<name>.*)|(?P<first>.*?)[\s,;|#]+(?P<after>[0-9]{1,3})"
)
_HEADING = re.compile(r"(\W*(no|nr|number|shirt|name|player)\b)+\W*", re.IGNORECASE)


class Describe(Value):
    """Changes only the keys that are given."""

    do: Literal["describe"] = "describe"
    person: int
    name: Text = ""
    number: Number = ""
    team: Team | None = None
    keeper: bool = False
    dropped: bool = False

    def applied(self, match: Match) -> Review:
        changes = self.model_dump(exclude_unset=True, exclude={"do", "person"})
        return with_people(match.review, {self.person: match.person(self.person).entry.model_copy(update=changes)})


class Merge(Value):
    """All of `person`'s tracks become `into`'s. With somebody from the roster, this is how a track gets its name."""

    do: Literal["merge"] = "merge"
    person: int
    into: int

    def applied(self, match: Match) -> Review:
        one, other = two_people(match, self.person, self.into)
        if one.named and not other.named:
            one, other = other, one
        both = [(max(a.start, b.start), min(a.stop, b.stop)) for a in one.pieces for b in other.pieces]
        start, stop = max(both, key=lambda span: span[1] - span[0], default=(0, 0))
        if stop - start > _OVERLAP_S * match.tracks.fps:
            raise CourtfuseError(
                f"{one.label} and {other.label} are both on court from {clock(start / match.tracks.fps)} to "
                f"{clock(stop / match.tracks.fps)}, so they are not one person: swap them, or split one first"
            )
        return relabelled(match, {one.id: other.id}, None, None)


class Split(Value):
    """From `t_s` on, or until `stop_s`, `person`'s tracks are somebody new."""

    do: Literal["split"] = "split"
    person: int
    t_s: Seconds
    stop_s: Seconds | None = None

    def applied(self, match: Match) -> Review:
        return relabelled(match, {match.person(self.person).id: free_id(match)}, self.t_s, self.stop_s)


class Swap(Value):
    """From `t_s` on, or until `stop_s`, two people exchange their tracks. This may settle a `crossing`."""

    do: Literal["swap"] = "swap"
    person: int
    other: int
    t_s: Seconds
    stop_s: Seconds | None = None
    crossing: int | None = None

    def applied(self, match: Match) -> Review:
        one, other = two_people(match, self.person, self.other)
        review = relabelled(match, {one.id: other.id, other.id: one.id}, self.t_s, self.stop_s)
        return review if self.crossing is None else with_checked(match, review, self.crossing)


class Confirm(Value):
    """A doubtful crossing is right as it stands."""

    do: Literal["confirm"] = "confirm"
    crossing: int

    def applied(self, match: Match) -> Review:
        return with_checked(match, match.review, self.crossing)


class Enrol(Value):
    """Adds to the roster, from a line for each player with the shirt number before or after the name."""

    do: Literal["enrol"] = "enrol"
    team: Team
    lines: str = Field(max_length=20_000)

    def applied(self, match: Match) -> Review:
        known = {(each.entry.name, each.entry.number) for each in match.everybody.values() if each.team == self.team}
        new = []
        for place, written in enumerate(self.lines.splitlines(), 1):
            line = " ".join(written.replace('"', " ").split()).strip("\ufeff,;| ")
            if line and not _HEADING.fullmatch(line):
                found = _ROSTER_LINE.fullmatch(line)
                name, number = (
                    (found["name"] or found["first"], found["before"] or found["after"]) if found else (line, "")
                )
                try:
                    person = Person(name=name or "", number=number, team=self.team)
                except ValidationError:
                    raise CourtfuseError(f"line {place} of the roster is not a name of up to 80 letters") from None
                new += [] if (person.name, person.number) in known else [person]
                known.add((person.name, person.number))
        return with_people(match.review, dict(enumerate(new, free_id(match))))


class SetSheet(Sheet):
    """Changes only the keys that are given."""

    do: Literal["sheet"] = "sheet"

    def applied(self, match: Match) -> Review:
        tracks = match.tracks
        for period in self.periods:
            if tracks.tick_at(period.start_s) >= tracks.stop or tracks.tick_at(period.stop_s) <= tracks.start:
                raise CourtfuseError(f"nobody is tracked from {clock(period.start_s)} to {clock(period.stop_s)}")
        changes = {key: getattr(self, key) for key in self.model_fields_set - {"do"}}
        return match.review.model_copy(update={"sheet": match.review.sheet.model_copy(update=changes)})


Edit = Annotated[Describe | Merge | Split | Swap | Confirm | Enrol | SetSheet, Field(discriminator="do")]
