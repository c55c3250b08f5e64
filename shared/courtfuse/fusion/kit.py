"""Kit colour as evidence of who is who."""

import numpy as np

from courtfuse.geometry.arrays import Floats

_SPREAD = 0.09  # of one box's colour about its wearer's, per channel
_OTHERS = 0.25  # the same, between different people
_MIXED_SHARE = 0.1  # boxes whose pixels are largely somebody else's


def kit_log_odds(kit: Floats, worn: Floats, hidden: Floats) -> Floats:
    """(n,) for the colours of boxes (n, 6) on bodies that wear `worn` (n, 6). Zero where either is unknown."""
    square = ((kit - worn) ** 2).sum(-1)
    ratio = np.exp(np.minimum(3 * np.log(_OTHERS / _SPREAD) - square / 4 * (_SPREAD**-2 - _OTHERS**-2), 1.0))
    mixed = _MIXED_SHARE + (1 - _MIXED_SHARE) * hidden
    return np.where(np.isnan(square), 0, np.log(mixed + (1 - mixed) * ratio))
