"""Loading pretrained weights from the Hugging Face hub or a folder, with errors that say what went wrong."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from huggingface_hub import constants, errors

from courtfuse.errors import CourtfuseError


@contextmanager
def fetching(name: str, way_out: str) -> Iterator[None]:
    """`way_out` tells the user how to do without the hub."""
    for library in "timm", "huggingface_hub", "transformers":
        logging.getLogger(library).setLevel(logging.ERROR)
    try:
        yield
    except Exception as error:  # the clients raise OSError, ValueError, RuntimeError and their own types
        raise CourtfuseError(_explained(name, way_out, error)) from None


def _explained(name: str, way_out: str, error: BaseException) -> str:
    chain = [error]
    while cause := chain[-1].__cause__ or chain[-1].__context__:
        chain.append(cause)
    if not Path(name).is_dir():
        if any(isinstance(link, errors.HfHubHTTPError) for link in chain):
            return f"{name} is no file or folder, and the hub at {constants.ENDPOINT} does not give out such a model"
        offline = errors.LocalEntryNotFoundError, errors.OfflineModeIsEnabled, ConnectionError, TimeoutError
        if any(isinstance(link, offline) for link in chain):
            return f"cannot reach the hub at {constants.ENDPOINT}, and {name} is not in its cache: {way_out}"
    return f"cannot load {name}: {str(error).strip().partition(chr(10))[0][:300]}"
