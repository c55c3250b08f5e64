"""The picture that `courtfuse coverage` makes."""

from collections.abc import Mapping

import numpy as np
from matplotlib.colors import BoundaryNorm, ListedColormap
from matplotlib.figure import Figure

from courtfuse.calibration.coverage import Coverage
from courtfuse.geometry.camera import Camera
from courtfuse.geometry.court import Court

_COUNT_COLOURS = ["#d1495b", "#f6d186", "#a6d0c3", "#6bb0b5", "#3f88a8"]
_WORST_CM = 25
_ARROW = 0.06  # of the court's length


def draw_coverage(found: Coverage, court: Court, cameras: Mapping[str, Camera]) -> Figure:
    figure = Figure((14, 5.6), layout="compressed")
    counts, errors = figure.subplots(1, 2)
    colours, most = ListedColormap(_COUNT_COLOURS), len(_COUNT_COLOURS) - 1
    seen = np.ma.masked_where(~found.on_court, found.cameras.clip(max=most))
    mesh = counts.pcolormesh(
        found.x_m, found.y_m, seen, cmap=colours, norm=BoundaryNorm(np.arange(most + 2) - 0.5, most + 1)
    )
    bar = figure.colorbar(mesh, location="bottom", shrink=0.6, label="cameras that see a whole player")
    bar.set_ticks(range(most + 1), labels=[*map(str, range(most)), f"{most}+"])
    error_cm = np.ma.masked_where(~found.on_court, 100 * found.error_m)
    mesh = errors.pcolormesh(found.x_m, found.y_m, error_cm, cmap="YlOrRd", vmin=0, vmax=_WORST_CM)
    figure.colorbar(mesh, location="bottom", shrink=0.6, extend="max", label="error to expect in one instant, cm")
    arrow_m = _ARROW * np.ptp(court.outline_m, axis=0).max()
    for axes in counts, errors:
        for line_m in np.vstack([court.outline_m, court.outline_m[:1]]), *court.lines_m:
            axes.plot(*line_m.T, color="#22303c", linewidth=0.8)
        for name, camera in cameras.items():
            place_m, forward = camera.position_m[:2], camera.rotation[2, :2]
            axes.plot(*place_m, "o", color="#22303c")
            axes.annotate("", tuple(place_m + arrow_m * forward), tuple(place_m), arrowprops={"arrowstyle": "->"})
            beyond = (0, -14 if forward[1] > 0 else 7)
            axes.annotate(name, tuple(place_m), beyond, textcoords="offset points", ha="center", parse_math=False)
        axes.use_sticky_edges = False
        axes.margins(0.1)
        axes.set(aspect="equal", xlabel="x, m", ylabel="y, m")
    return figure
