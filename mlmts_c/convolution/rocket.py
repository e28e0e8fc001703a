"""MiniRocket and MultiRocket, as scikit-learn transformers."""

from __future__ import annotations

from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import TransformerMixin
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from mlmts_c._estimator import SeriesEstimator, named_rows
from mlmts_c._kernels import rocket
from mlmts_c._utils import checks
from mlmts_c._utils.errors import InputError
from mlmts_c._utils.labels import require_series_order
from mlmts_c._utils.memory import require_memory
from mlmts_c._utils.threads import using_threads
from mlmts_c.collection import Collection
from mlmts_c.convolution.kernels import N_KERNELS, dilation_groups, draw_channels, fit_biases
from mlmts_c.preprocessing.functions import channel_moments

MOST_FEATURES = 10**7
MOST_DILATIONS = 128


class _Rocket(TransformerMixin, SeriesEstimator):
    _differenced: ClassVar[tuple[bool, ...]]
    _poolings: ClassVar[tuple[str, ...]]
    n_features: int
    max_dilations: int
    random_state: Any
    n_jobs: int | None

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags

    def fit(self, X: Any, y: Any = None) -> Self:
        """Choose the dilations, channels and biases from the series X, and return the transformer. y is ignored."""
        self._fit(X, y)
        return self

    def transform(self, X: Any) -> Any:
        """The float32 (series, feature) array."""
        check_is_fitted(self, "biases_")
        return self._transform(self._new_series(X))

    def fit_transform(self, X: Any, y: Any = None) -> Any:
        """Fit to the series X, and return their float32 (series, feature) array."""
        return self._transform(self._fit(X, y))

    def get_feature_names_out(self, input_features: Any = None) -> Any:
        """The names of the columns. `input_features` are the names of the channels."""
        check_is_fitted(self, "biases_")
        channel_names, names = self._input_names(input_features), []
        for (dilation, n_biases, differenced, _), channels in zip(self.groups_, self.channels_.tolist(), strict=True):
            kernels = [
                f"{'diff_' * differenced}{'+'.join(channel_names[j] for j in own if j >= 0)}_k{a}{b}{c}_d{dilation}"
                for (a, b, c), own in zip(rocket.TAPS, channels, strict=True)
            ]
            names += [f"{pool}_{kernel}_b{b}" for b in range(n_biases) for pool in self._poolings for kernel in kernels]
        return np.array(names, dtype=object)

    def _fit(self, X: Any, y: Any) -> Collection:
        step = N_KERNELS * len(self._differenced) * len(self._poolings)
        n_biases = checks.integer("n_features", self.n_features, step, MOST_FEATURES) // step
        max_dilations = checks.integer("max_dilations", self.max_dilations, 1, MOST_DILATIONS)
        random = check_random_state(self.random_state)
        X = self._training_series(X)
        require_series_order(y, X.names)

        origin, shift, deviation = channel_moments(X)
        varies = deviation > 0
        gain = np.divide(1, np.maximum(deviation, np.finfo(float).tiny * 4), out=np.zeros(X.n_channels), where=varies)
        scaling = np.array([origin, shift, gain])
        length = int(np.sort(X.lengths)[len(X) // 2])
        groups = np.concatenate([dilation_groups(length, n_biases, max_dilations, d) for d in self._differenced])
        channels = draw_channels(np.flatnonzero(varies | ~varies.any()), len(groups), random)
        examples = random.randint(len(X), size=(len(groups), N_KERNELS), dtype=np.int64)
        with using_threads(self.n_jobs):
            self.biases_ = fit_biases(X, groups, channels, scaling, examples)
        self.groups_, self.channels_, self.scaling_, self.examples_ = groups, channels, scaling, examples
        self.n_features_out_ = n_biases * step
        return X

    def _transform(self, X: Collection) -> Any:
        require_memory(
            4 * len(X) * self.n_features_out_,
            f"a matrix of {self.n_features_out_:,} features for {len(X):,} series",
            "transform the series in batches",
            "lower n_features",
        )
        with using_threads(self.n_jobs):
            F = rocket.transform(X, self.groups_, self.channels_, self.scaling_, self.biases_, len(self._poolings))
        if (beyond := np.isnan(F[:, 0])).any():
            raise InputError(
                f"{X.label(int(beyond.argmax()))} lies over 1e29 standard deviations from the training series, "
                "which float32 features cannot hold",
                "give it in the units of the training series",
            )
        return named_rows(self, F, X)


class MiniRocket(_Rocket):
    """Describe each series by thousands of convolution features, for a linear model such as ridge regression.

    This is MiniRocket (Dempster, Schmidt and Webb, 2021), for any lengths and any number of channels. It convolves each
    series with 84 fixed kernels of nine taps, at several dilations. A feature is the proportion of positive values
    (PPV) in one output, after a bias is subtracted. At each dilation, a kernel adds up from one to nine random
    channels, and its biases are quantiles of its output on one random training series. Half of the kernels pool the
    zero-padded output, and half only the steps that need no padding.

    The column name ``ppv_x0_k012_d1_b0`` gives the pooling, the channels, the three taps of weight 2 (the others have
    −1), the dilation and the number of the bias.

    These details go beyond the paper:

    - Each channel is standardised by the training set, so units and offsets do not matter, and the padding stands for
      the channel's training mean. A channel that is constant in the training set is left out.
    - The dilations follow the median training length. A series that is too short for a kernel is pooled with padding.
    - On a training series of more than 1,024 steps, the quantiles come from 1,024 steps that are spread over it.
    - Each bias is raised by a few millionths of its scale, so that rounding never decides a tie in coarse data.

    The arithmetic is float32, after each series' own level has been removed in float64. A series more than 10²⁹
    standard deviations from the training set is refused. A series gets identical features in any batch, on any number
    of threads and on any instruction set.

    Parameters
    ----------
    n_features : the number of features, which is rounded down to a multiple of 84.
    max_dilations : the largest number of dilations of each kernel.
    random_state : the seed that chooses each kernel's channels, and the series that gives its biases.
    n_jobs : the number of threads. By default, all available cores are used.

    Attributes
    ----------
    n_features_out_ : the number of features.
    groups_ : a row for each group of 84 kernels. It holds their dilation, the number of biases of each, whether they
        see the first differences, and which half of them (0 or 1) is padded.
    channels_ : a (group, kernel, 9) array of the channels that each kernel adds up, padded with -1.
    examples_ : a (group, kernel) array of the positions of the training series that gave the biases.
    biases_ : a (bias, kernel) array, with one group after another.
    scaling_ : a (3, channel) array of the origin, shift and gain by which x becomes (x - origin - shift) * gain.

    >>> X = np.random.default_rng(0).normal(size=(5, 50, 2))
    >>> MiniRocket(random_state=0).fit_transform(X).shape
    (5, 9996)
    """

    _differenced = (False,)
    _poolings = ("ppv",)

    def __init__(
        self, n_features: int = 10_000, max_dilations: int = 32, random_state: Any = None, n_jobs: int | None = None
    ) -> None:
        self.n_features = n_features
        self.max_dilations = max_dilations
        self.random_state = random_state
        self.n_jobs = n_jobs


class MultiRocket(_Rocket):
    """Describe each series by convolutions of its values and of its first differences, each pooled in four ways.

    This is MultiRocket (Tan, Dempster, Bergmeir and Webb, 2022), with the kernels and the details of `MiniRocket`. From
    each output minus its bias, it takes the proportion of positive values (PPV), their mean (MPV), their mean index
    (MIPV) and their longest stretch (LSPV). With no positive value, MPV is 0 and MIPV is −1. MIPV and LSPV count steps,
    so they grow with the length. The features differ in scale, so standardise them before a linear model.

    Parameters
    ----------
    n_features : the number of features, which is rounded down to a multiple of 672.
    max_dilations : the largest number of dilations of each kernel.
    random_state : the seed that chooses each kernel's channels, and the series that gives its biases.
    n_jobs : the number of threads. By default, all available cores are used.

    Attributes
    ----------
    n_features_out_ : the number of features.
    groups_, channels_, examples_, biases_, scaling_ : the fitted kernels, as in `MiniRocket`.

    >>> X = np.random.default_rng(0).normal(size=(5, 50, 2))
    >>> MultiRocket(random_state=0).fit_transform(X).shape
    (5, 49728)
    """

    _differenced = (False, True)
    _poolings = ("ppv", "mpv", "mipv", "lspv")

    def __init__(
        self, n_features: int = 50_000, max_dilations: int = 32, random_state: Any = None, n_jobs: int | None = None
    ) -> None:
        self.n_features = n_features
        self.max_dilations = max_dilations
        self.random_state = random_state
        self.n_jobs = n_jobs
