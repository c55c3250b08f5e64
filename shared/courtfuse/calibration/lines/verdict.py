"""Whether the picture bears a camera out. A confident wrong answer is worse than none."""

from dataclasses import dataclass, replace

import numpy as np

from courtfuse.calibration.adjust import Fit, slopes
from courtfuse.calibration.lines.evidence import Evidence
from courtfuse.calibration.lines.markings import Samples, sample_lines
from courtfuse.calibration.lines.search import SHARP_PX, apart_px
from courtfuse.calibration.lines.views import Views
from courtfuse.geometry.camera import at_height
from courtfuse.geometry.court import Court
from courtfuse.geometry.polygon import grid_within

_ON_PX = 1.6
_LEAST_SHARE = 0.4
_LEAST_CURVE, _LEAST_PIECE = 0.2, 0.02  # of the picture's longer side
_PIECE_SHARE, _FEWEST_PIECES = 0.35, 5
_PLAIN = ((0.8, 6), (0.5, 8))  # a share, and with it a number of pieces
_RIVAL_PX, _RIVAL_SCORE = 40.0, 0.8


@dataclass(frozen=True)
class Verdict:
    """The picture has this `share` or more of the lines and of the curves of `view`. If that is enough, no `doubt`.

    A `plain` fit is so good that there is no need to look further.
    """

    view: Views
    share: float
    doubt: str
    plain: bool = False


def judge(evidence: Evidence, court: Court, views: Views) -> Verdict:
    """Of the best of `views`."""
    if not len(views):
        return Verdict(views, 0.0, "no straight lines in the picture make the corner of a court")
    samples = sample_lines(court, 0.25)
    scores = evidence.score(views, samples, SHARP_PX)
    views, scores = views[np.argsort(-scores, kind="stable")], -np.sort(-scores)
    leaders = np.flatnonzero(scores >= _RIVAL_SCORE * scores[0])
    verdicts = {k: _alone(evidence, court, samples, views[k : k + 1]) for k in leaders.tolist() or [0]}
    sound = np.array([k for k, verdict in verdicts.items() if not verdict.doubt], int)
    if not len(sound):
        return verdicts[0]
    if (apart_px(views[sound], court, evidence.size) > _RIVAL_PX).any():
        return replace(verdicts[sound[0]], doubt="its lines fit the picture in more than one way", plain=False)
    return verdicts[sound[0]]


def _alone(evidence: Evidence, court: Court, samples: Samples, view: Views) -> Verdict:
    """Straight lines prove little, as any hall has rectangles: the curves must be there too."""
    shown, side_px = evidence.shown(view, samples), max(evidence.size)
    (hit, chance), exposed = evidence.hits(shown, _ON_PX), evidence.exposed(shown)
    found_px, due_px = shown.length_px * (hit - chance), shown.length_px * np.maximum(hit, exposed) * (1 - chance)
    curved = samples.curved[shown.sample]
    share, curve_share = (float(found_px[rows].sum() / (due_px[rows].sum() + 1)) for rows in (slice(None), curved))
    # A touchline and one arc fit at many scales, so several separate markings must agree.
    each_px, each_due_px = (np.bincount(samples.piece[shown.sample], length_px) for length_px in (found_px, due_px))
    pieces = int(((each_px > _PIECE_SHARE * each_due_px) & (each_px > _LEAST_PIECE * side_px)).sum())
    share = min(share, curve_share)
    if share < _LEAST_SHARE or found_px[curved].sum() < _LEAST_CURVE * side_px or pieces < _FEWEST_PIECES:
        return Verdict(view, share, f"too few of a {court.name} court's lines and arcs show in the picture")
    return Verdict(view, share, "", any(share > least and pieces >= fewest for least, fewest in _PLAIN))


def floor_error_m(fit: Fit, court: Court) -> float:
    """The error that the fit expects of itself, on average over the part of the court that it sees."""
    camera, floor_m = fit.camera, grid_within(court.outline_m, 0.0, 16)
    floor_m = floor_m[camera.in_picture(camera.project(at_height(floor_m)))]
    if not len(floor_m):
        return np.inf
    slope = slopes(camera, floor_m)
    on_floor = np.linalg.solve(slope[..., 3:6] @ camera.rotation[:, :2], slope)
    return float(np.sqrt(np.einsum("nip,pq,niq->n", on_floor, np.linalg.inv(fit.information), on_floor)).mean())
