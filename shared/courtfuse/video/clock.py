"""Putting a live camera's frames on the one clock that all cameras share: this machine's, in Unix seconds."""

import math
import time
from collections import deque

_JUMP_S = 0.5
_WINDOW_S = 5.0
_SLEW = 0.02  # the most that a correction may stretch or squeeze time, so that speeds stay true
_EARLIEST_S, _LATEST_S = -0.02, 0.5  # how long a picture may take to get here, for its camera's clock to be believed
_START_S = time.time() - time.monotonic()


def now_s() -> float:
    """Unix time that never jumps while this process runs."""
    return _START_S + time.monotonic()


def is_sane(error_s: float) -> bool:
    return _EARLIEST_S <= -error_s <= _LATEST_S


class CameraClock:
    """Stream time plus an offset. Delays only ever make packets late, so the least delayed one gives the offset.

    Where the camera reports its own wall clock and that is sane, it gives the offset instead, which also removes the
    camera's latency. `error_s` is how far that clock is ahead of arrival, NaN until it is known.
    """

    def __init__(self, reordered_s: float = 0.0) -> None:
        """Packets may come out of time order by `reordered_s`. Beyond `setback_s`, time itself has gone back."""
        self.error_s, self.setback_s = math.nan, _JUMP_S + reordered_s
        self._delays: deque[tuple[float, float]] = deque()  # arrival and arrival - stream time, the latter rising
        self._offset_s = math.nan
        self._camera_offset_s = math.nan
        self._latest_s = -math.inf

    def observe(self, stream_s: float, arrived_s: float, camera_s: float | None = None) -> None:
        delay_s = arrived_s - stream_s
        if stream_s < self._latest_s - self.setback_s:  # the stream's own time started again
            self._delays.clear()
            self._latest_s = -math.inf
        while self._delays and self._delays[-1][1] >= delay_s:
            self._delays.pop()
        self._delays.append((arrived_s, delay_s))
        while self._delays[0][0] < arrived_s - _WINDOW_S:
            self._delays.popleft()
        wanted_s = self._delays[0][1]
        if camera_s is not None:
            self._camera_offset_s = camera_s - stream_s
        self.error_s = self._camera_offset_s - wanted_s
        if is_sane(self.error_s):
            wanted_s = self._camera_offset_s
        if self._latest_s == -math.inf or abs(wanted_s - self._offset_s) > self.setback_s:
            self._offset_s = wanted_s
        else:
            most_s = _SLEW * min(max(stream_s - self._latest_s, 0), _JUMP_S)
            self._offset_s += min(max(wanted_s - self._offset_s, -most_s), most_s)
        self._latest_s = max(self._latest_s, stream_s)

    def settle(self) -> None:
        """Take the best offset so far at once. For the start, when a buffer of old packets arrives in one burst."""
        self._offset_s = self._delays[0][1]

    def time_s(self, stream_s: float) -> float:
        return stream_s + self._offset_s
