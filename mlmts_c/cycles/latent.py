"""The latent states of a process: those of its cycles, or its regimes."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from tempfile import SpooledTemporaryFile
from typing import IO, Any

import numpy as np
from scipy.spatial.distance import squareform
from sklearn.base import BaseEstimator, TransformerMixin, clone
from sklearn.metrics import silhouette_score
from sklearn.utils import check_random_state

from mlmts_c._kernels.preprocessing import z_scores
from mlmts_c._kernels.symbols import segment_means
from mlmts_c._utils import checks
from mlmts_c._utils.errors import Cure
from mlmts_c._utils.labels import order_of_appearance
from mlmts_c._utils.memory import allocate
from mlmts_c._utils.threads import using_threads
from mlmts_c._utils.types import Floats, Ints
from mlmts_c.cluster.kmeans import KMeans
from mlmts_c.cycles.changes import changes_of, enough, segmenter_of
from mlmts_c.cycles.clock import frame_of
from mlmts_c.cycles.periodicity import NoCyclesError
from mlmts_c.cycles.reader import RecordingReader, own_channel, take_read_options
from mlmts_c.cycles.regimes import find_regimes
from mlmts_c.cycles.segmentation import FEWEST_CYCLES
from mlmts_c.cycles.splitting import cycle_bounds, open_recording
from mlmts_c.cycles.whole import EVERY_ROW, Recording, read_whole
from mlmts_c.inputs import as_collection
from mlmts_c.pairwise.functions import pdist

SHAPES_IN_MEMORY = 2**26  # bytes; more go to a temporary file
BATCH_BYTES = 2**23
SAMPLE_SIZE, SAMPLE_VALUES = 10_000, 2**23
MOST_STATES, SCORED_CYCLES, LEAST_SILHOUETTE = 8, 1000, 0.25  # where the number of the cycles' states is chosen
LEAST_VARIETY = 0.01  # the share of the variance that lies between cycles
REGIME_OPTIONS = "n_change_points", "length", "min_length"


@dataclass(frozen=True, eq=False, repr=False)
class States:
    """The cycles or the segments of a recording, and their states, numbered from 0 in order of first appearance.

    Attributes
    ----------
    kind : "cycles", or "regimes" if each "cycle" below is a segment between two change points
    bounds : (cycle, 2); cycle i is ``recording[start:stop]``
    labels : each cycle's state
    distances : from each cycle's normalised shape to its state's prototype; an unusual cycle has a large one. For
        regimes, from each segment to the most central one of its state: about 0 if they cannot be told apart.
    prototypes : (state, segment, channel), in the recording's units unless each cycle was normalised. For regimes, one
        cycle from the middle of the most central segment or, if it has none, `n_segments` of its samples.
    channel_names : or None
    times : (cycle, 2), the times of each cycle's first and last sample; or None
    time_zone : the zone of times that had one, which are then held in UTC; or None
    """

    bounds: Ints
    labels: Ints
    distances: Floats
    prototypes: Floats
    channel_names: tuple[str, ...] | None = None
    times: Any = None
    time_zone: str | None = None
    kind: str = "cycles"

    @property
    def n_states(self) -> int:
        return len(self.prototypes)

    @property
    def transitions(self) -> Ints:
        """How often a cycle of state i is directly followed by one of state j. A pause is no transition."""
        k, joined = self.n_states, self._joined
        return np.bincount(self.labels[:-1][joined] * k + self.labels[1:][joined], minlength=k * k).reshape(k, k)

    @property
    def transition_probabilities(self) -> Floats:
        """`transitions` over its rows' sums. A state that nothing follows has a row of zeros."""
        counts = self.transitions
        return counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)

    @property
    def runs(self) -> Ints:
        """(start, stop, state) of each unbroken stretch in one state."""
        changes = np.flatnonzero(~self._joined | (self.labels[1:] != self.labels[:-1]))
        first, last = np.append(0, changes + 1), np.append(changes, -1)
        return np.column_stack([self.bounds[first, 0], self.bounds[last, 1], self.labels[first]])

    @property
    def _joined(self) -> Any:
        return self.bounds[1:, 0] == self.bounds[:-1, 1]

    def to_frame(self) -> Any:
        """A pandas table with each cycle's start, stop, state and distance, and any start_time and end_time."""
        return frame_of(self.bounds, self.times, self.time_zone, state=self.labels, distance=self.distances)

    def __repr__(self) -> str:
        counts = ", ".join(f"{count:,}" for count in np.bincount(self.labels, minlength=self.n_states))
        parts = "cycles" if self.kind == "cycles" else "segments"
        return f"<States: {len(self.labels):,} {parts} in {self.n_states} states ({counts})>"


def states(
    recording: Any,
    n_states: Any = None,
    by: str | None = None,
    *,
    n_segments: int = 32,
    normalize: str | None = "channels",
    sample_size: int | None = None,
    random_state: Any = None,
    n_jobs: int | None = None,
    progress: bool | None = None,
    **options: Any,
) -> States:
    """The states of a recording: clusters of its cycles' shapes or, without cycles, the regimes that it comes back to.

    **Cycles.** A cycle's shape is its means over `n_segments` equal stretches, so its duration does not count. The
    clusterer is fitted to a random sample from the whole recording, and then every cycle goes to its nearest prototype.
    The recording is read once. Beyond 64 MB the shapes wait in a temporary file, so memory grows only by the result's
    32 bytes a cycle, or 48 with times.

    **Regimes.** The recording is cut at its `change_points`, whose time and memory apply, and the segments are grouped
    by average linkage. Two segments are as far apart as the level, spread or shape in which they differ most, of those
    that change at some point. Their shapes differ if their windows find their nearest neighbours in different
    segments.

    Parameters
    ----------
    recording : as in `split`
    n_states : a number. For cycles it means k-means under the Euclidean norm, and it may also be a clusterer with
        `transform`, of which a copy is fitted, such as ``KMedoids(3, metric="dtw")``. By default it is chosen. For
        cycles it is the number up to 8 with the best silhouette, or 1 if that is below 0.25. Regimes are joined while
        they differ less than half as much as the segments at a weak change point do.
    by : "regimes", or a way to `split` into cycles. By default it takes cycles, and regimes if there are none, or fewer
        than `n_states` (8 if that is not given). A clusterer or an option of `split` asks for cycles.
    n_segments : the length of the prototypes
    normalize : for cycles, "channels" gives each channel variance 1 over the recording, so that its unit does not
        matter. "cycles" z-normalises each cycle, so that neither drift nor amplitude does. None takes the values as
        they are.
    sample_size : by default 10,000 cycles, or fewer if those would take more than 64 MB.
    random_state : for the sample, and for a clusterer that has none of its own. Nothing about regimes is random.
    n_jobs, progress : as in `mlmts_c.pdist`
    options : those of `split` or, with ``by="regimes"``, `n_change_points`, `length`, `min_length` and the reading
        options of `change_points`. With ``missing="keep"`` the recording is held in memory, and cycles that touch a
        gap are left out. If most do, it counts as having none.

    Returns
    -------
    The `States`.

    >>> x = np.random.default_rng(0).normal(size=1500) + np.repeat([0, 9, 0, 20, 9], [300, 200, 400, 250, 350])
    >>> states(x).runs.tolist()
    [[0, 300, 0], [300, 500, 1], [500, 900, 0], [900, 1150, 2], [1150, 1500, 1]]
    """
    n_segments = checks.integer("n_segments", n_segments, 1)
    if by is not None:
        checks.choice("by", by, ("crossings", "peaks", "template", "regimes"))
    if normalize is not None:
        checks.choice("normalize", normalize, ("channels", "cycles"))
    if sample_size is not None:
        sample_size = checks.integer("sample_size", sample_size, 1)
    if n_states is not None and not isinstance(n_states, BaseEstimator):
        n_states = checks.integer("n_states", n_states, 1)
    for_cycles = isinstance(n_states, BaseEstimator) or normalize != "channels" or sample_size is not None
    with using_threads(n_jobs):
        if by == "regimes":
            if for_cycles:
                raise ValueError("a clusterer, normalize and sample_size are for cycles; regimes take none of them")
            own = {name: options.pop(name) for name in REGIME_OPTIONS if name in options}
            read_options = take_read_options(options)
            for name in options:
                raise TypeError(f"regimes have no option {name!r}; they take {', '.join(REGIME_OPTIONS)}")
            return _regimes(read_whole(recording, **read_options), n_states, n_segments, progress, **own)
        whole = None
        if options.get("missing") == "keep":
            channel, read_options = options.pop("channel", None), take_read_options(options)
            options["channel"] = own_channel(recording, channel, read_options)
            whole = read_whole(recording, **read_options)
            recording = whole.interpolated()
        with _offering_regimes(not for_cycles), open_recording(recording, progress, options) as reader:
            asked = for_cycles or by is not None or any(value is not None for value in options.values())
            fewest = 1 if asked else FEWEST_CYCLES
            try:
                batches = cycle_bounds(reader, by, options)
                batches = batches if whole is None else _between_gaps(batches, whole)
                return _of_cycles(reader, batches, n_states, fewest, n_segments, normalize, sample_size, random_state)
            except NoCyclesError:
                if asked or (reader.kept and whole is None):
                    raise
            whole = whole or Recording(reader.read(0, EVERY_ROW), reader.channel_names, reader.clock)
        return _regimes(whole, n_states, n_segments, progress)


def _between_gaps(batches: Iterator[Ints], recording: Recording) -> Iterator[Ints]:
    """The cycles that hold no NaN. If they are the fewer, they would not speak for the recording."""
    gaps, found, lost = np.append(0, np.isnan(recording.values).any(axis=1).cumsum()), 0, 0
    for bounds in batches:
        whole = bounds[gaps[bounds[:, 0]] == gaps[bounds[:, 1]]]
        found, lost = found + len(bounds), lost + len(bounds) - len(whole)
        if len(whole):
            yield whole
    if 2 * lost > found:
        raise NoCyclesError(
            f"{lost:,} of the recording's {found:,} cycles touch a gap", Cure("to fill the gaps", missing="interpolate")
        )


@contextmanager
def _offering_regimes(possible: bool) -> Iterator[None]:
    try:
        yield
    except NoCyclesError as error:
        error.advice += (Cure("for the states between change points", by="regimes"),) * possible
        raise


def _regimes(
    whole: Recording,
    n_states: int | None,
    n_segments: int,
    progress: bool | None,
    n_change_points: int | None = None,
    **options: Any,
) -> States:
    fewest = (n_states or 1) - 1
    if n_change_points is not None:
        n_change_points = checks.integer("n_change_points", n_change_points, fewest)
    segmenter = segmenter_of(whole, **options)
    changes = changes_of(segmenter, n_change_points, progress)
    if len(changes) < fewest:
        changes = enough(segmenter.exactly(fewest, changes), fewest)
    samples, labels, distances, prototypes = find_regimes(segmenter, changes, n_states, n_segments)
    bounds, times = whole.clock.locate(samples)
    return States(bounds, labels, distances, prototypes, whole.channel_names, times, whole.clock.zone, "regimes")


def _of_cycles(
    reader: RecordingReader,
    batches: Iterator[Ints],
    n_states: Any,
    fewest: int,
    n_segments: int,
    normalize: str | None,
    sample_size: int | None,
    random_state: Any,
) -> States:
    """`fewest` is the number of cycles that are needed if `n_states` is None."""
    random = check_random_state(random_state)
    clusterer = None if n_states is None else _clusterer(n_states, random)
    fewest = fewest if clusterer is None else clusterer.n_clusters
    with SpooledTemporaryFile(SHAPES_IN_MEMORY) as file:
        shapes = _Shapes(file, (n_segments, reader.n_channels), normalize == "cycles")
        found = [reader.clock.locate(shapes.add(reader, bounds)) for bounds in batches]
        if shapes.count < fewest:
            wanted = "states" if clusterer is None else f"{fewest} state(s)"
            raise NoCyclesError(
                f"the recording has {shapes.count} whole cycle(s), too few for {wanted}",
                "see what cycles.split finds with another channel, level, period or template",
            )
        default_size = max(min(SAMPLE_SIZE, SAMPLE_VALUES // (n_segments * reader.n_channels)), fewest)
        sample = shapes.sample(sample_size or default_size, random)
        centre, scale = _channel_scales(sample) if normalize == "channels" else (0.0, 1.0)
        sample = (sample - centre) / scale
        if clusterer is None:
            clusterer = _clusterer(_number_of_states(sample, random), random)
        clusterer.fit(as_collection(sample, layout="channels_last"))
        labels, distances = np.empty(shapes.count, np.int64), np.empty(shapes.count)
        for first, batch in shapes.batches():
            to_each, part = np.asarray(clusterer.transform((batch - centre) / scale)), slice(first, first + len(batch))
            labels[part], distances[part] = to_each.argmin(axis=1), to_each.min(axis=1)
    prototypes = _prototypes(clusterer, sample)
    order = order_of_appearance(labels, len(prototypes))
    prototypes = prototypes[order] * scale + centre
    (bounds, times), labels = reader.clock.joined(found), np.argsort(order)[labels]
    return States(bounds, labels, distances, prototypes, reader.channel_names, times, reader.clock.zone)


class _Shapes:
    """The cycles' shapes, one after another in a file."""

    def __init__(self, file: IO[bytes], shape: tuple[int, int], normalized: bool) -> None:
        self.file, self.shape, self.normalized = file, shape, normalized
        self.count = 0

    def add(self, reader: RecordingReader, bounds: Ints) -> Ints:
        shapes = allocate((len(bounds), *self.shape), "a batch of shapes", "ask for fewer segments")
        segment_means(reader.read(bounds[0, 0], bounds[-1, 1]), bounds - bounds[0, 0], shapes)
        self.file.write((z_scores(as_collection(shapes, layout="channels_last")) if self.normalized else shapes).data)
        self.count += len(bounds)
        return bounds

    def batches(self) -> Iterator[tuple[int, Floats]]:
        each = 8 * self.shape[0] * self.shape[1]
        step = max(1, BATCH_BYTES // each)
        self.file.seek(0)
        for first in range(0, self.count, step):
            yield first, np.frombuffer(self.file.read(step * each)).reshape(-1, *self.shape)

    def sample(self, size: int, random: np.random.RandomState) -> Floats:
        chosen = random.permutation(self.count) < size
        return np.concatenate([batch[chosen[first : first + len(batch)]] for first, batch in self.batches()])


def _clusterer(n_states: Any, random: np.random.RandomState) -> Any:
    if not isinstance(n_states, BaseEstimator):
        n_states = KMeans(checks.integer("n_states", n_states, 1), metric="minkowski")
    if not isinstance(n_states, TransformerMixin):
        raise TypeError(f"{type(n_states).__name__} has no prototypes; use KMeans, KMedoids, KShape or MiniBatchKMeans")
    clusterer = clone(n_states)
    if clusterer.get_params().get("random_state", 0) is None:
        clusterer.set_params(random_state=random)
    return clusterer


def _number_of_states(sample: Floats, random: np.random.RandomState) -> int:
    sample = sample[random.permutation(len(sample))[:SCORED_CYCLES]]
    X, scores = as_collection(sample, layout="channels_last"), {1: LEAST_SILHOUETTE}
    rows = sample.reshape(len(sample), -1)
    # Cycles that differ only a little, as by where the samples fall, are in one state however they cluster.
    if rows.var(axis=0).mean() > LEAST_VARIETY * sample.var(axis=(0, 1)).mean():
        matrix = squareform(pdist(X, "minkowski"))
        for k in range(2, min(MOST_STATES, len(np.unique(rows, axis=0)), len(rows) // 3) + 1):
            scores[k] = silhouette_score(matrix, _clusterer(k, random).fit(X).labels_, metric="precomputed")
    return max(scores, key=scores.__getitem__)


def _channel_scales(sample: Floats) -> tuple[Any, Any]:
    rows = sample.reshape(-1, sample.shape[2])
    spread = (rows - rows[0]).std(axis=0)
    return rows.mean(axis=0), np.where(spread > 0, spread, 1)


def _prototypes(clusterer: Any, sample: Floats) -> Floats:
    centres = np.asarray(clusterer.cluster_centers_)
    if centres.ndim == 3:
        return centres
    # The centres are feature vectors, so each state is shown by its most central shape.
    return sample[np.asarray(clusterer.transform(sample)).argmin(axis=0)]
