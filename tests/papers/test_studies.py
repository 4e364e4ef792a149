import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from spacy_bertentity.display.plot import Axis, Point, render_plot
from spacy_bertentity.papers.studies.ablation import _count_linked
from spacy_bertentity.papers.studies.results import Estimate, estimate, shown
from tests.helpers import LINKER, make_examples


def tally(hits, size=1):
    return np.stack([size * np.array(hits, float), np.full(len(hits), size)], 1)


def test_an_interval_is_the_binomials_and_mentions_that_fail_together_do_not_narrow_it():
    hits = [1] * 300 + [0] * 100
    found, half = estimate(tally(hits), 0), 196 * (0.75 * 0.25 / 400) ** 0.5
    assert [found.value, found.low, found.high] == pytest.approx(
        [75, 75 - half, 75 + half], abs=0.4
    )
    assert estimate(tally(hits, size=10), 0) == found


def test_a_difference_is_paired():
    worse, better = tally([1] * 200 + [0] * 200), tally([1] * 210 + [0] * 190)
    change = estimate(better, 0, worse)
    assert change.value == pytest.approx(2.5)
    assert 0 < change.low < change.high < 5  # though each one's own interval is 10 points wide


def test_cells_are_shown_by_their_kind():
    rows = [{"a": "x", "b": 1200, "c": None}, {"a": 0.125, "c": Estimate(1, -0.54, 2)}]
    assert shown(rows) == (["a", "b", "c"], [["x", "1,200", ""], ["0.12", "", "1.0 (-0.5 to 2.0)"]])


@given(st.lists(st.integers(0, 10**6).map(lambda n: n / 1000), min_size=1, max_size=6))
def test_an_axis_holds_its_values(values):
    axis = Axis.around("", values)
    assert all(0 <= axis.share(value) <= 1 for value in values)
    assert 2 <= len(axis.ticks) <= 9


def test_a_presets_title_stays_text_in_the_plot():
    assert "<script>" not in render_plot([Point("<script>", "<script>", 1, 2)], "x", "y")


@pytest.mark.parametrize(("nil_threshold", "right", "rejected"), [(0.0, 1, 0), (1.1, 0, 1)])
def test_mentions_of_unknown_entities_count_towards_nil_and_not_accuracy(
    gated, monkeypatch, nil_threshold, right, rejected
):
    monkeypatch.setattr(linker := gated.get_pipe(LINKER), "nil_threshold", nil_threshold)
    pages = [("Oslo is cold.", {"Oslo": "Oslo"}), ("Bergen is wet.", {"Bergen": "Bergen_(band)"})]
    counts = _count_linked(gated, linker, make_examples(gated, pages))
    assert counts["Accuracy"] == [(right, 1), (0, 0)]
    assert counts["NIL"] == [(0, 0), (rejected, 1)]
