"""Text drawn from pen strokes, so that the same pixels come out with no font installed."""

from itertools import pairwise

import numpy as np

# Strokes through points "xy" of a grid 4 wide and 6 tall, whose origin is at the top left.
STROKES = {
    " ": "",
    "A": "06 20 46, 14 34",
    "C": "41 30 10 01 05 16 36 45",
    "D": "00 20 42 44 26 06 00",
    "E": "40 00 06 46, 03 33",
    "F": "40 00 06, 03 33",
    "H": "00 06, 40 46, 03 43",
    "I": "20 26, 10 30, 16 36",
    "L": "00 06 46",
    "M": "06 00 24 40 46",
    "N": "06 00 46 40",
    "O": "10 30 41 45 36 16 05 01 10",
    "P": "06 00 30 41 42 33 03",
    "R": "06 00 30 41 42 33 03, 23 46",
    "S": "41 30 10 01 02 13 33 44 45 36 16 05",
    "T": "00 40, 20 26",
    "U": "00 05 16 36 45 40",
    "V": "00 26 40",
    "W": "00 16 22 36 40",
}


def render(height: int, width: int, lines: list[tuple[str, int, int, float]]) -> np.ndarray:
    """Black on white, as 1x3xHxW in -1..1. A line is (text, left, top, pixels a grid step)."""
    ink = np.zeros((height, width))
    for text, left, top, step in lines:
        rows = slice(max(0, int(top - step)), min(height, int(top + 7 * step) + 1))
        y, x = np.mgrid[rows, 0:width]
        for column, letter in enumerate(text):
            for stroke in STROKES[letter].split(","):
                points = [
                    (left + (5.5 * column + int(px)) * step, top + int(py) * step)
                    for px, py in stroke.split()
                ]
                for (x0, y0), (x1, y1) in pairwise(points):
                    dx, dy = x1 - x0, y1 - y0
                    along = (((x - x0) * dx + (y - y0) * dy) / (dx * dx + dy * dy)).clip(0, 1)
                    distance = np.hypot(x - x0 - along * dx, y - y0 - along * dy)
                    ink[rows] = np.maximum(ink[rows], (0.35 * step + 0.5 - distance).clip(0, 1))
    grey = np.round((1 - ink) * 255) / 127.5 - 1
    return np.tile(grey.astype(np.float32), (1, 3, 1, 1))
