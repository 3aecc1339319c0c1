"""Distances on the globe, and telling degrees from the pixels of a drawing."""

from collections.abc import Collection
from math import asin, cos, radians, sin, sqrt

Point = tuple[float, float]  # longitude, latitude

_EARTH_RADIUS = 6371.0


def great_circle(a: Point, b: Point) -> float:
    """In km."""
    lon_a, lat_a, lon_b, lat_b = map(radians, (*a, *b))
    haversine = sin((lat_b - lat_a) / 2) ** 2 + cos(lat_a) * cos(lat_b) * sin((lon_b - lon_a) / 2) ** 2
    return 2 * _EARTH_RADIUS * asin(sqrt(min(1.0, max(0.0, haversine))))


def on_globe(points: Collection[Point]) -> bool:
    return all(abs(lon) <= 180 and abs(lat) <= 90 for lon, lat in points)


def could_be_degrees(points: Collection[Point]) -> bool:
    """For coordinates of no stated kind: a drawing leaves the globe, or keeps to a grid of whole numbers."""
    return on_globe(points) and any(value % 1 for point in points for value in point)
