"""What a runner needs of a stage."""

from collections.abc import Callable, Iterable
from typing import Any, Protocol, runtime_checkable

from courtfuse.bus.messages import Message, Plan


class Stage(Protocol):
    def handle(self, message: Any, /) -> Iterable[Message]:
        """The same messages in the same order must give the same output: that is what makes a retry safe."""


@runtime_checkable
class Stateful(Protocol):
    """A stage that remembers. Its state is saved in the step that acknowledges each message."""

    def checkpoint(self) -> bytes: ...

    def resume(self, checkpoint: bytes) -> None: ...


OpenStage = Callable[[Plan], Stage]
