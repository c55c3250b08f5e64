"""Boxes and positions in, receipts out."""

from collections.abc import Callable, Iterator
from pathlib import Path

from courtfuse.archive.journal import Journal
from courtfuse.bus.messages import FUSED, Detected, Part, Plan, Positions, Receipt
from courtfuse.errors import CourtfuseError


class Archiver:
    def __init__(self, store: Callable[[Detected | Positions], None]) -> None:
        self._store = store

    def handle(self, message: Detected | Positions) -> Iterator[Receipt]:
        self._store(message)
        if isinstance(message, Detected):
            yield Receipt(message.part, len(message.frames))
        else:
            yield Receipt(Part(FUSED, message.number, message.last), len(message.instants or ()))


def open_stage(plan: Plan) -> Archiver:
    journal = Journal(Path(plan.folder))
    if not journal.path.exists():
        raise CourtfuseError(f"the run folder {plan.folder} is not on this machine")
    return Archiver(journal.append)
