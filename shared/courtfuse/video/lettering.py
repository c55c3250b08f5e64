"""Text on pictures. OpenCV's own font lacks most scripts, so this takes the one that Matplotlib ships."""

from functools import cache, lru_cache
from importlib.metadata import distribution

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from courtfuse.geometry.arrays import Floats, Pixels
from courtfuse.geometry.drawing import Colour

_SIZE_PX, _HEIGHT_PX, _MARGIN_PX = 11, 15, 3


@cache
def _font() -> ImageFont.FreeTypeFont:
    path = distribution("matplotlib").locate_file("matplotlib/mpl-data/fonts/ttf/DejaVuSans.ttf")
    return ImageFont.truetype(str(path), _SIZE_PX)


def can_write(text: str) -> bool:
    lacking = _cover("\U0010fffd")
    return not any(np.array_equal(_cover(letter), lacking) for letter in text)


@lru_cache(1024)
def _cover(text: str) -> Floats:
    """(height, width, 1), from 0 to 1."""
    image = Image.new("L", (round(_font().getlength(text)) + 2 * _MARGIN_PX, _HEIGHT_PX))
    ImageDraw.Draw(image).text((_MARGIN_PX, _HEIGHT_PX // 2), text, 255, _font(), anchor="lm")
    return np.asarray(image, np.float32)[..., None] / 255


def write_text(
    picture: Pixels, text: str, pixel: Floats, ink: Colour, ground: Colour | None = None, *, centred: bool = True
) -> None:
    cover = _cover(text)
    left, top = round(pixel[0] - cover.shape[1] / 2 * centred), round(pixel[1] - _HEIGHT_PX / 2)
    patch = picture[max(top, 0) : max(top + _HEIGHT_PX, 0), max(left, 0) : max(left + cover.shape[1], 0)]
    cover = cover[max(-top, 0) :, max(-left, 0) :][: patch.shape[0], : patch.shape[1]]
    patch[:] = cover * ink + (1 - cover) * (patch if ground is None else ground)
