"""courtfuse from Python: track a site, open a run as a table, and follow the live stream. See docs/api.md."""

from courtfuse.api.live import follow
from courtfuse.api.runs import Run, open_run
from courtfuse.api.tracking import track
from courtfuse.errors import CourtfuseError

__all__ = ["CourtfuseError", "Run", "follow", "open_run", "track"]
