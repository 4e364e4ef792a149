import json

import pytest

from spacy_bertentity.errors import InputError
from tests.readers.test_annotation_formats import read

TEXT = "We left Orlo"
SPAN = {"id": 1, "start_offset": 8, "end_offset": 12, "label": "Q1"}


@pytest.mark.parametrize(
    "record",
    [
        {"text": TEXT, "label": [[8, 12, "Q1"]], "Comments": []},
        {"data": TEXT, "label": [[8, 12, "Q1"]]},
        {"text": TEXT, "labels": [[8, 12, "Q1"]]},
        {"text": TEXT, "entities": [SPAN], "relations": []},
    ],
)
def test_every_export_is_read_less_its_unlabelled_texts(tmp_path, record, caplog):
    lines = "\n".join(map(json.dumps, [{"text": "Not yet", "label": []}, record]))
    assert read(tmp_path / "a.jsonl", lines) == [[("Orlo", "Q1")]]
    assert "1 text(s) without a label" in caplog.text
    assert 'labels are taken as ids: "Q1"' in caplog.text


@pytest.mark.parametrize("start", [11, 13])
def test_offsets_are_the_browsers_or_those_that_were_imported(tmp_path, start):
    record = {"text": f"🙂🙂 {TEXT} today", "label": [[start, start + 4, "Q1"]]}
    assert read(tmp_path / "a.json", [record]) == [[("Orlo", "Q1")]]


def test_labels_must_be_ids(tmp_path):
    with pytest.raises(InputError, match=r'"CITY"\. The KB has none'):
        read(tmp_path / "a.json", [{"text": TEXT, "label": [[8, 12, "CITY"]]}], known={"Q1"})
    with pytest.raises(InputError, match="record 1: a span needs its label's name"):
        read(tmp_path / "a.json", [{"text": TEXT, "annotations": [SPAN | {"label": 7}]}])
