"""Each service's stage, imported only by the process that runs it."""

import pkgutil

from courtfuse.bus.stage import OpenStage

_OPENERS = {
    "ingest": "courtfuse.ingest.sources:open_stage",
    "detector": "courtfuse.detector.stage:open_stage",
    "projector": "courtfuse.projector.stage:Projector",
    "fuser": "courtfuse.fuser.stage:Fuser",
    "archiver": "courtfuse.archiver.stage:open_stage",
}


def opener(service: str) -> OpenStage:
    found: OpenStage = pkgutil.resolve_name(_OPENERS[service])
    return found
