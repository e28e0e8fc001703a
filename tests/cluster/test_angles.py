"""Every average of angles goes the short way round."""

import numpy as np
import pytest

import mlmts_c as mts
from mlmts_c.cli import main
from tests.gapped import kept

COSTS = [{"cost": "circular", "period": 360}, {"cost": "haversine"}, {"cost": "haversine", "dtype": "float32"}]


def near_the_seam(rng, lengths):
    """Latitudes near 10°, and longitudes on both sides of 180°."""
    return [np.c_[10 + rng.normal(size=n), (360 + 3 * rng.normal(size=n)) % 360 - 180] for n in lengths]


@pytest.mark.parametrize("params", COSTS, ids=str)
@pytest.mark.parametrize("kind", ["equal", "unequal", "gaps"])
def test_centres_stay_among_the_series(params, kind, rng):
    X = near_the_seam(rng, [12, 15, 19, 23, 26, 30] if kind == "unequal" else [16] * 6)
    for x in X if kind == "gaps" else []:
        x[5, 1], x[6:10], x[10, 1] = 178, np.nan, -178
    X, options = kept(X), {"metric_params": params, "n_init": 1, "random_state": 0}
    centres = [
        mts.KMeans(1, **options).fit(X).cluster_centers_[0],
        mts.MiniBatchKMeans(1, batch_size=2, **options).partial_fit(X[:3]).partial_fit(X[3:]).cluster_centers_[0],
        mts.prototype(X, length=41, **params),
        *([] if kind == "gaps" else [mts.prototype(X, "mean", **params)]),
    ]
    for centre in centres:
        assert np.abs(centre[:, 1]).min() > 165 and np.abs(centre[:, 0] - 10).max() < 5


def test_what_would_spoil_angles_is_refused(rng, tmp_path, capsys):
    X = near_the_seam(rng, [8] * 4)
    with pytest.raises(ValueError, match="no 'mean' average"):
        mts.KMeans(2, metric_params=COSTS[0], average="mean").fit(X)
    mts.write_ts(path := tmp_path / "tracks.ts", X)
    for flag in "--scale", "--normalize":
        assert main(["distance", str(path), "-m", "dtw", "-p", "cost=haversine", flag])
        assert f"{flag} changes the unit of angles" in capsys.readouterr().err
