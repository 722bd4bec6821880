import threading

import numpy as np
import pytest
import skdim
from hypothesis import given
from hypothesis import strategies as st
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import cdist
from scipy import sparse
from scipy.spatial.distance import pdist, squareform
from scipy.stats import spearmanr

import equiplex as eq
from equiplex.numerics import cores, distances
from equiplex.numerics.batches import batched_dimension, consecutive_batches
from equiplex.numerics.short_products import ShortRows
from equiplex.numerics.spaces import Space


def gaussian(n, dimension, width, seed=0):
    rng = np.random.default_rng(seed)
    return rng.normal(size=(n, dimension)) @ np.linalg.qr(rng.normal(size=(width, dimension)))[0].T


def strings(n, seed=0):
    rng = np.random.default_rng(seed)
    return ["".join(rng.choice(list("abcd猫"), rng.integers(1, 60))) for _ in range(n)]


@pytest.mark.parametrize(("method", "theirs"), [("fit", "linear"), ("mle", "mle")])
def test_equals_scikit_dimension(method, theirs):
    X = gaussian(1500, 7, 64)
    expected = skdim.id.TwoNN(method=theirs).fit(X).dimension_
    assert eq.twonn(X.astype("f4"), method=method).dimension == pytest.approx(expected, abs=1e-4)


@given(
    seed=st.integers(0, 1000),
    width=st.sampled_from([128, 150]),
    shape=st.sampled_from(["cloud", "clusters", "outlier", "axis", "tiny", "huge"]),
    short=st.booleans(),
)
def test_the_nearest_neighbours_are_exact_with_either_kind_of_product(seed, width, shape, short):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rng.integers(257, 300), width))
    if shape == "clusters":
        X = X[rng.integers(5, size=len(X))] + X * 10 ** rng.uniform(-5, -1)
    X[rng.integers(2)] *= 1e6 if shape == "outlier" else 1
    X[:, 3] *= 1e4 if shape == "axis" else 1
    X *= {"tiny": 1e-25, "huge": 1e40}.get(shape, 1)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(distances, "IS_QUICK", short)
        found, _ = distances.nearest(X, 2)
    np.testing.assert_allclose(found, np.sort(squareform(pdist(X)), axis=1)[:, 1:3], rtol=1e-12)


def test_short_products_keep_within_their_error_where_all_rounding_goes_one_way():
    shares = []
    for width in range(700, 770):
        X = np.ones((4, width), np.float32)
        short = ShortRows.of(X, np.full(4, float(width)))
        shares.append(np.abs(short.products(0, 0, 4) / width - 1).max() / short.error)
    assert 0.9 < max(shares) <= 1


def test_a_nested_call_uses_an_idle_core_and_passes_on_errors(monkeypatch):
    monkeypatch.setattr(cores, "CORES", 2)
    both = threading.Barrier(2, timeout=20)

    def meet(count):
        return sorted(cores.in_parallel(lambda _: both.wait(), range(count)))

    def divide(numbers):
        return cores.in_parallel(lambda number: 6 // number, numbers)

    assert cores.in_parallel(meet, [2, 0]) == [[0, 1], []]
    assert cores.in_parallel(divide, [[1, 2, 3]] * 9) == [[6, 3, 2]] * 9
    with pytest.raises(ZeroDivisionError):
        cores.in_parallel(divide, [[1, 2], [3, 0]])


def test_repeated_points_are_merged():
    X = gaussian(300, 5, 768)
    assert eq.twonn(np.vstack([X, X])) == eq.twonn(X)
    assert eq.twonn(X).dimension == pytest.approx(5, abs=0.8)


def test_four_points_by_hand():
    x, y = np.log([1.5, 1.5, 2]), -np.log([3 / 4, 2 / 4, 1 / 4])
    assert eq.twonn([[0], [1], [3], [7]], discard=0).dimension == pytest.approx(x @ y / (x @ x))


def test_the_estimate_does_not_depend_on_the_origin():
    X = np.random.default_rng(0).integers(0, 300, (500, 2)).astype("f4")
    assert eq.twonn(X + np.float32(5e5)) == eq.twonn(X)


@pytest.mark.parametrize(
    ("X", "options", "cause"),
    [
        ([[i, j] for i in range(5) for j in range(5)], {}, "every ratio"),
        ([[i / 10, j / 10] for i in range(5) for j in range(5)], {}, "every ratio"),
        ([[0], [1], [1]], {}, "3 distinct"),
        ([[0], [1], [np.inf]], {}, "infinity"),
        (sparse.csr_array([[0], [1], [np.nan]]), {}, "NaN"),
        (["a", "b", "cc"], {}, "levenshtein"),
        ([[0], [1], [3]], {"metric": "cosine"}, "metric"),
        ([[0], [1], [3]], {"discard": 1}, "discard"),
    ],
)
def test_no_estimate_comes_with_its_reason(X, options, cause):
    with pytest.raises(ValueError, match=cause):
        eq.twonn(X, **options)


@given(seed=st.integers(0, 1000), offset=st.sampled_from([0, 1e9]))
def test_sparse_rows_give_the_dense_estimate(seed, offset):
    X = np.random.default_rng(seed).poisson(0.4, (300, 40)).astype(float)
    X[:, 0] += offset
    X[-1] = X[0]
    assert eq.twonn(sparse.csr_matrix(X)) == eq.twonn(X)


def test_pruned_edit_distances_are_the_two_least():
    space = Space.of(strings(700), "levenshtein")
    D = cdist(space.points, space.points, scorer=Levenshtein.distance)
    assert np.array_equal(space.two_nearest(), np.sort(D, axis=1)[:, 1:3])
    subsets = [np.arange(start, start + 500) for start in (0, 50, 100)]
    for subset, found in zip(subsets, space.two_nearest_within(subsets), strict=True):
        assert np.array_equal(found, np.sort(D[np.ix_(subset, subset)], axis=1)[:, 1:3])


def test_ties_are_reported():
    assert eq.twonn(["a", "ab", "abc", "abcde"], "levenshtein", 0).ties == 0.25


@pytest.mark.parametrize("method", ["fit", "mle"])
def test_the_interval_covers_the_dimension_of_a_sphere(method):
    points = np.random.default_rng(0).normal(size=(200, 400, 4))
    spheres = points / np.linalg.norm(points, axis=2, keepdims=True)
    intervals = np.array([eq.twonn(X, method=method).interval for X in spheres])
    assert 0.88 <= np.mean((intervals[:, 0] <= 3) & (intervals[:, 1] >= 3)) <= 0.99


def test_consecutive_batches_are_full_and_in_order():
    X = np.vstack([gaussian(200, 2, 16), gaussian(250, 8, 16)])
    batches = consecutive_batches(np.arange(len(X)), 200)
    found = batched_dimension(Space.of(X, "euclidean"), batches, None, 0.1, 1.0)
    first, second = eq.twonn(X[:200]).dimension, eq.twonn(X[200:400]).dimension
    assert found.dimension.value == pytest.approx((first + second) / 2)
    assert found.dimension.stderr == pytest.approx(abs(first - second) / 2)


@pytest.mark.parametrize("metric", ["hamming", "euclidean", "cosine"])
@pytest.mark.parametrize("at_once", [300, 10**6])
def test_topsim_equals_scipy(metric, at_once, monkeypatch):
    monkeypatch.setattr("equiplex.numerics.topsim._PAIRS", at_once)
    rng = np.random.default_rng(0)
    meanings = rng.integers(1, 4, (300, 5))
    messages = [[*row[: rng.integers(2, 6)], rng.integers(9)] for row in meanings.tolist()]
    pairs = [(a, b) for i, a in enumerate(messages) for b in messages[i + 1 :]]
    edits = np.array([Levenshtein.distance(a, b) for a, b in pairs])
    lengths = np.array([(len(a) + len(b)) / 2 for a, b in pairs])
    for name, apart in (("levenshtein", edits), ("normalized_levenshtein", edits / lengths)):
        expected = spearmanr(pdist(meanings, metric), apart).statistic
        assert eq.topsim(meanings, messages, metric, name) == pytest.approx(expected, abs=1e-12)


def test_topsim_of_a_compositional_language_is_one():
    meanings = [(colour, shape) for colour in "rgb" for shape in ("box", "ball")]
    assert eq.topsim(meanings, [c + s[-1] for c, s in meanings]) == pytest.approx(1)


@pytest.mark.parametrize(
    ("meanings", "messages", "cause"),
    [
        (["aa", "ab", "bb"], ["x", "y"], "3 meanings but 2"),
        (["aa", "ab", "bb"], ["x", "y", "z"], "equally far"),
        (["aa", "ab", "b"], ["x", "yy", "z"], "equal length"),
    ],
)
def test_topsim_names_what_is_wrong(meanings, messages, cause):
    with pytest.raises(ValueError, match=cause):
        eq.topsim(meanings, messages)
