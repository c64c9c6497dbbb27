"""Colours that stay apart under the common kinds of colour blindness."""

from collections.abc import Sequence

import numpy as np

from cams_core.arrays import Floats

# Okabe and Ito (2008).
BLUE, VERMILION, GREEN, ORANGE = "#0072b2", "#d55e00", "#009e73", "#e69f00"
SKY, PURPLE, YELLOW, INK = "#56b4e9", "#cc79a7", "#f0e442", "#1b2430"
CATEGORIES = (BLUE, ORANGE, GREEN, PURPLE, SKY, VERMILION, YELLOW, INK)

GREY, PALE, WHITE = "#78828e", "#c9d1da", "#ffffff"

# Ramps after ColorBrewer (Cynthia Brewer).
DIVERGING = ("#2166ac", "#67a9cf", "#f7f7f7", "#ef8a62", "#b2182b")
BLUES = ("#f4f6f8", "#9ecae1", "#4292c6", "#08519c")
PURPLES = ("#e6e3f1", "#9e9ac8", "#4a1486")


def rgb(colours: Sequence[str]) -> np.ndarray:
    """Colours by red, green and blue."""
    return np.array([list(bytes.fromhex(colour[1:])) for colour in colours], np.uint8)


def shades(
    values: Floats, ramp: Sequence[str], low: float, high: float, missing: str = WHITE
) -> np.ndarray:
    """Each value's colour on the ramp, along a new last axis."""
    stops = np.linspace(low, high, len(ramp))
    channels = [np.interp(np.nan_to_num(values), stops, channel) for channel in rgb(ramp).T]
    colours = np.stack(channels, axis=-1).round().astype(np.uint8)
    return np.where(np.isfinite(values)[..., None], colours, rgb([missing])[0])
