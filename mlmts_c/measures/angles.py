"""Angles and positions on the globe as points in space, whose differences know nothing of where a full turn ends."""

from __future__ import annotations

import math
import re
from dataclasses import dataclass

import numpy as np

from mlmts_c._utils.errors import InputError
from mlmts_c._utils.types import Floats
from mlmts_c.collection import Collection
from mlmts_c.collection.messages import listed

EARTH_DIAMETER = 2 * 6371.0088  # the mean, in kilometres
AXES = ({"lat", "latitude"}, {"lon", "lng", "long", "longitude"})
BY_PERIOD = "give the metric's parameter period the value of a full turn: 360 for degrees, or 2π for radians"


def _angles(values: Floats, periods: Floats | float) -> Floats:
    """In radians. The remainder is exact, so many turns cost no digits, and 360 is the very point that 0 is."""
    return np.remainder(values, periods) * (2 * np.pi / periods)


def _in_range_of(angles: Floats, values: Floats, periods: Floats | float) -> Floats:
    """Radians in the unit of the `values`: from 0 if none of those is negative, and otherwise around 0."""
    turned = angles * (periods / (2 * np.pi))
    return np.where((values < 0).any(axis=0), turned, np.remainder(turned, periods))


@dataclass
class Circles:
    """Each channel on a circle whose circumference is its period. One of period 0 is no angle, and stays on a line."""

    periods: Floats

    def points(self, X: Collection) -> Floats:
        """Two coordinates for each channel."""
        turning, periods = self.periods > 0, self.periods[self.periods > 0]
        angles, points = _angles(X.values[:, turning], periods), np.stack([X.values, X.values * 0], axis=2)
        points[:, turning] = np.stack([np.cos(angles), np.sin(angles)], axis=2) * (periods / (2 * np.pi))[:, None]
        return points.reshape(len(points), -1)

    def values(self, points: Floats, like: Collection) -> Floats:
        """The inverse of `points`, for averages of them."""
        turning, values = self.periods > 0, points[:, ::2].copy()
        angles = np.arctan2(points[:, 1::2], values)[:, turning]
        values[:, turning] = _in_range_of(angles, like.values[:, turning], self.periods[turning])
        return values


@dataclass
class Globe:
    """Latitude and longitude on a sphere of diameter 1."""

    latitude: int  # its channel; the other is the longitude
    period: float

    @classmethod
    def of(cls, X: Collection, period: float | None) -> Globe:
        if X.n_channels != 2:
            raise ValueError(
                f"the haversine cost takes two channels, latitude and longitude, but the series have {X.n_channels}; "
                "choose those two"
            )
        globe = cls(_latitude_of(X, 0), period or 360.0)
        sizes = np.abs(X.values)
        if period is None and not ((sizes[:, globe.latitude] > np.pi / 2).any() or (sizes > 2 * np.pi).any()):
            raise InputError("the latitudes and longitudes are so small that they may be radians", BY_PERIOD)
        return globe

    def points(self, X: Collection) -> Floats:
        """Three coordinates, all of which are missing if either angle is."""
        j = _latitude_of(X, self.latitude)
        if j != self.latitude:
            raise ValueError(
                f"the channels are {listed(X.channel_names or ())}, but those of the other series are taken in the "
                "other order; give all series the same names"
            )
        self._require_range(X, j, "latitude", -1 / 4, 1 / 4)
        self._require_range(X, 1 - j, "longitude", -1 / 2, 1)
        up, around = X.values[:, j] * (2 * np.pi / self.period), _angles(X.values[:, 1 - j], self.period)
        return np.column_stack([np.cos(up) * np.cos(around), np.cos(up) * np.sin(around), np.sin(up) + 0 * around]) / 2

    def values(self, points: Floats, like: Collection) -> Floats:
        """The inverse of `points`, for averages of them."""
        x, y, z = points.T
        latitude = (np.arctan2(z, np.hypot(x, y)) / (2 * np.pi)).clip(-1 / 4, 1 / 4) * self.period
        longitude = _in_range_of(np.arctan2(y, x), like.values[:, 1 - self.latitude], self.period)
        return np.column_stack([longitude, latitude] if self.latitude else [latitude, longitude])

    def _require_range(self, X: Collection, j: int, what: str, low: float, high: float) -> None:
        low, high, values = low * self.period, high * self.period, X.values[:, j]
        slack = math.ulp(self.period)
        if (outside := (values < low - slack) | (values > high + slack)).any():
            row = int(outside.argmax())
            i = int(np.searchsorted(X.offsets, row, side="right")) - 1
            raise InputError(
                f"{X.label(i)} has the value {values[row]:g} at time {row - X.offsets[i]}, {X.channel_label(j)}, but "
                f"a {what} lies from {low:g} to {high:g}",
                "mend the value" if X.channel_names else "mend the value, or put the latitude before the longitude",
            )


def _latitude_of(X: Collection, unnamed: int) -> int:
    """By names such as "lat" and "GPS_Longitude"."""
    if X.channel_names is None:
        return unnamed
    words = [{word.lower() for word in re.findall("[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)} for name in X.channel_names]
    kinds = [[k for k, axis in enumerate(AXES) if axis & own] for own in words]
    if sorted(kinds) != [[0], [1]]:
        raise ValueError(
            f"the names of the channels ({listed(X.channel_names)}) do not tell the latitude from the longitude, which "
            "the haversine cost needs; name them 'lat' and 'lon'"
        )
    return kinds.index([0])
