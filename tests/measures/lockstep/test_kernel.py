import numpy as np
import pytest

from mlmts_c._kernels.lockstep import p_norms, reduce_rows
from mlmts_c._utils.threads import using_threads

DEFINITIONS = {
    "squares": lambda a, b: ((a - b) ** 2).sum(-1),
    "absolutes": lambda a, b: np.abs(a - b).sum(-1),
    "largest": lambda a, b: np.abs(a - b).max(-1, initial=0),
    "products": lambda a, b: (a * b).sum(-1),
    "gaps": lambda a, b: (np.maximum(a + b, 0) ** 2).sum(-1),
}
WIDTHS = [0, 1, 2, 3, 5, 7, 8, 13, 31, 32, 33, 39, 255, 256, 257, 262, 515]


def reduced(a, b, reduction="squares", **options):
    out = np.full((len(a), len(b)), -1.0)
    reduce_rows(a, b, out, reduction, **options)
    return out


@pytest.mark.parametrize("reduction", DEFINITIONS)
def test_every_shape_equals_the_definition(isa, rng, reduction):
    for width in WIDTHS:
        for rows, cols in [(1, 1), (1, 32), (1, 70), (70, 1), (5, 9), (9, 3), (6, 6), (131, 19), (7, 83)]:
            a, b = rng.normal(size=(rows, width)), rng.normal(size=(cols, width))
            expected = DEFINITIONS[reduction](a[:, None], b)
            np.testing.assert_allclose(reduced(a, b, reduction), expected, rtol=1e-13, atol=1e-13)


@pytest.mark.parametrize("reduction", DEFINITIONS)
def test_blocks_sides_and_threads_change_no_bit(isa, rng, reduction):
    for width in WIDTHS:
        a = rng.normal(size=(150, width))
        with using_threads(1):
            whole = reduced(a, a, reduction)
        assert np.array_equal(whole, whole.T)
        with using_threads(3):
            for rows, cols in np.s_[:, :], np.s_[3:4, :], np.s_[:, 7:9], np.s_[5:6, 9:10], np.s_[1:30, 11:47]:
                assert np.array_equal(reduced(a[rows], a[cols], reduction), whole[rows, cols])
            for n in 1, 2, 5, 6, 17, 150:
                upper = reduced(a[:n], a[:n], reduction, upper=True)
                assert np.array_equal(np.triu(upper, 1), np.triu(whole[:n, :n], 1))


@pytest.mark.parametrize("shape", [(1, 1), (1, 50), (50, 1), (2, 50), (50, 2), (21, 13)])
def test_accumulation_and_root_in_strided_arrays(isa, rng, shape):
    a, b = rng.normal(size=(shape[0], 700)), rng.normal(size=(shape[1], 700))
    frame = np.zeros((shape[0] + 2, shape[1] + 2))
    out = frame[1:-1, 1:-1]
    reduce_rows(a[:, :300], b[:, :300], out, "squares")
    reduce_rows(a[:, 300:310], b[:, 300:310], out, "squares", accumulate=True)
    reduce_rows(a[:, 310:], b[:, 310:], out, "squares", accumulate=True, root=True)
    np.testing.assert_allclose(out, np.linalg.norm(a[:, None] - b, axis=-1), rtol=1e-14)
    assert np.count_nonzero(frame) == out.size
    assert np.array_equal(reduced(a[::-1], b[::-1]), reduced(a, b)[::-1, ::-1])


def test_near_duplicates_on_a_large_offset_keep_their_digits(isa, rng):
    a = 1e8 + rng.normal(size=10_000) + 1e-6 * rng.normal(size=(12, 10_000))
    a[5] = a[2]
    expected = np.sqrt(((a[:, None].astype(np.longdouble) - a) ** 2).sum(-1)).astype(float)
    np.testing.assert_allclose(reduced(a, a, root=True), expected, rtol=1e-14, atol=0)


@pytest.mark.parametrize("p", [1, 1.0001, 1.5, 3, 4, 7, 12.25, 100, 1024, 5000, 1e300])
def test_p_norms_at_any_scale(isa, rng, p):
    for width in 1, 2, 3, 5, 8, 15, 16, 17, 33, 70:
        for scale in 1e-310, 1e-100, 1, 1e100:
            a = scale * rng.normal(size=(5, width))
            a[1], a[2, ::2] = a[0], a[0, ::2]
            gaps = np.abs(a[:, None] - a)
            largest = gaps.max(-1)
            expected = largest * ((gaps / np.where(largest, largest, 1)[..., None]) ** p).sum(-1) ** (1 / p)
            out = np.empty((5, 5))
            p_norms(a, a, out, p)
            np.testing.assert_allclose(out, expected, rtol=1e-14, atol=1e-322)


def test_shapes_that_disagree_are_refused():
    with pytest.raises(ValueError, match="do not agree"):
        reduce_rows(np.zeros((2, 3)), np.zeros((2, 4)), np.zeros((2, 2)), "squares")
    with pytest.raises(ValueError, match="contiguous"):
        reduce_rows(np.zeros((3, 2)).T, np.zeros((2, 3)), np.zeros((2, 2)), "squares")


@pytest.mark.parametrize("width", [3, 6, 11])
def test_one_short_row_ignores_what_lies_between_the_others(isa, rng, width):
    frame = np.full((70, width + 2), np.nan)
    b = frame[:, :width]
    b[:] = rng.normal(size=b.shape)
    whole = reduced(b.copy(), b.copy())
    assert np.array_equal(reduced(b[:1], b), whole[:1])
    assert np.array_equal(reduced(b[:1], b[::-1]), whole[:1, ::-1])
