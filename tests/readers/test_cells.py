import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from spacy_bertentity.search.quantised import Quantised
from spacy_bertentity.search.vector_index import VectorIndex
from tests.helpers import unit_vectors

VECTORS = unit_vectors(400)


def build(vectors=VECTORS):
    return VectorIndex.build(Quantised.of(vectors))


@given(st.integers(0, 390), st.integers(1, 400), st.integers(1, 500), st.integers(1, 50))
def test_any_part_gives_as_many_distinct_vectors_as_it_can(start, size, count, reach):
    part = build().part(start, start + size)
    size = min(size, len(VECTORS) - start)
    for found in part.nearest(unit_vectors(3, seed=1), count, reach):
        assert len(set(found)) == len(found) == min(count, size)
        assert set(found) <= set(range(size))


def test_with_full_reach_the_best_by_product_and_bias_is_found():
    queries, bias = 18 * unit_vectors(50, seed=1), np.linspace(0, 4, 400, dtype=np.float32)
    scores = queries @ VECTORS.T + bias
    found = build().nearest(queries, 1, 400, bias)[:, 0]
    assert scores[range(50), found] == pytest.approx(scores.max(1), abs=0.1)


def test_a_short_reach_reads_only_the_nearest_cell():
    cells = build()
    found = cells.nearest(VECTORS, 1, 1)[:, 0]
    assert np.mean(found == range(400)) > 0.98
    lure = np.where(np.arange(400) == 7, 100, 0).astype(np.float32)
    assert 0 < np.mean(cells.nearest(VECTORS, 1, 1, lure) == 7) < 0.1


def test_a_moved_vector_is_found_where_it_went():
    cells, new = build(), unit_vectors(20, seed=1)
    cells.part(100, 400).nearest(new, 1, 1)
    cells.move(np.arange(200, 220), new)
    assert cells.part(100, 400).nearest(new, 1, 1)[:, 0].tolist() == [*range(100, 120)]


def test_equal_vectors_are_no_trouble():
    assert build(VECTORS[[0] * 100]).nearest(VECTORS[:2], 5, 1).shape == (2, 5)
