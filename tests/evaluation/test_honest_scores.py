import pytest

from spacy_bertentity import add_entities
from spacy_bertentity.cli.scores import score_tables
from spacy_bertentity.display.report import render_report
from spacy_bertentity.evaluation.counts import Counts
from spacy_bertentity.evaluation.curves import score_calibration
from spacy_bertentity.evaluation.operating_points import OperatingPoint, for_precision
from spacy_bertentity.pipeline.assess import assess
from tests.helpers import make_nlp, write_jsonl

MARKUP = "<script>[red]\x1b"


@pytest.fixture(scope="module")
def assessed(encoder, tmp_path_factory):
    folder, nlp = tmp_path_factory.mktemp("scores"), make_nlp(encoder)
    kinds = {"Acme": "ORG", "Bolt": "ORG", "Oslo": MARKUP}
    add_entities(nlp, [{"id": name, "name": name, "type": kind} for name, kind in kinds.items()])
    nlp.to_disk(folder / "nlp")
    gold = [("Acme", "Acme"), ("ACME", "Acme"), ("Oslo", "Oslo"), ("Bolt", None), ("Zinc", None)]
    records = [
        {"text": f"We saw {name}.", "spans": [{"start": 7, "end": 11, "kb_id": kb_id}]}
        for name, kb_id in gold
    ]
    return assess(str(folder / "nlp"), write_jsonl(folder / "dev.jsonl", records))


def test_a_linked_nil_costs_precision(assessed):
    assert assessed.scores["given"]["model"] == {
        "gold": 3,
        "accuracy": 1.0,
        "links": 4,
        "precision": 0.75,
        "nil_gold": 2,
        "nil_accuracy": 0.5,
        "nil_undetected": 0.5,
    }
    organisations = assessed.scores["types"]["ORG"]
    assert organisations == {"gold": 2, "accuracy": 1.0, "p": 2 / 3, "r": 1.0, "f": 0.8}


def test_a_catalogue_is_compared_with_its_names_in_any_case(assessed):
    header, rows = next(score_tables(assessed.scores))
    assert header == [
        "3 links and 2 NILs",
        "Model",
        "Dictionary",
        "Names in any case",
        "Nearest name",
    ]
    assert ["Finding and linking: recall", "100.0", "66.7", "100.0", ""] in rows


def test_the_report_plots_calibration_and_keeps_types_as_text(assessed):
    tables, sides = list(score_tables(assessed.scores)), (assessed.model, assessed.dictionary)
    page = render_report("", tables, *sides, assessed.kb, assessed.scores["calibration"])
    assert page.count("The expected calibration error is") == 2
    assert "&lt;script&gt;[red] <" in page and "<script>" not in page


def test_calibration_error_weighs_each_bin_by_its_links():
    scores = score_calibration([(0.9, True)] * 9 + [(0.9, False)] + [(0.2, True), (0.2, False)] * 5)
    assert scores["error"] == pytest.approx(0.15)
    assert score_calibration([]) == {"error": None, "bins": []}


def test_wilsons_interval():
    interval = OperatingPoint(0.5, Counts(81, 182, 0)).precision_interval()
    assert interval == pytest.approx((0.2553, 0.3662), abs=1e-4)


def test_a_precision_that_is_only_just_reached_is_not_trusted():
    curve = {0.3: Counts(95, 5, 5), 0.6: Counts(88, 1, 12), 0.9: Counts(40, 0, 60)}
    assert for_precision(curve, 0.95, 0.3).threshold == 0.6
    no_gain = dict.fromkeys((0.1, 0.3, 0.9), Counts(50, 50, 0)) | {0.999: Counts(0, 0, 50)}
    assert for_precision(no_gain, 0.95, 0.3).threshold == 0.3
