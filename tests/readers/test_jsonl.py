import json

import pytest
import spacy

from spacy_bertentity.corpora.annotations import read_examples
from spacy_bertentity.errors import InputError
from spacy_bertentity.gold import gold_mentions

NLP = spacy.blank("en")


def line(text, *spans):
    spans = [dict(zip(("start", "end", "kb_id"), span, strict=False)) for span in spans]
    return json.dumps({"text": text, "spans": spans}, ensure_ascii=False)


def read(tmp_path, content, encoding="utf-8"):
    (tmp_path / "gold.jsonl").write_bytes(content.encode(encoding))
    examples = read_examples(tmp_path / "gold.jsonl", NLP)
    return [[(s.text, s.kb_id_) for s in gold_mentions(eg.reference)] for eg in examples]


def test_mentions_may_nest_cut_tokens_and_be_nil(tmp_path):
    content = line(
        "Bank of Oslo's antiMalmö Joe ", (0, 12, "007"), (8, 12, 7), (19, 24, "M"), (24, 29, None)
    )
    expected = [("Bank of Oslo", "007"), ("Oslo", "7"), ("Malmö", "M"), ("Joe", "NIL")]
    assert read(tmp_path, content) == [expected]


def test_a_file_saved_on_windows_reads_alike(tmp_path):
    record = line("Malmö\u2028x", (0, 5, "M"))
    assert read(tmp_path, f"\ufeff{record}\r\n\r\n{record}\r\n") == [[("Malmö", "M")]] * 2


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        ('{"text": "a", ', "not one JSON object"),
        ("[1]", '"text" string'),
        ('{"text": "a"}', '"spans" list'),
        (line("Oslo", (0, 4)), '"kb_id"'),
        (line("Oslo", (0, 5, "O")), "0:5 marks nothing"),
        (line("Oslo", (0.5, 4, "O")), "whole numbers"),
        (line("Oslo", (False, 4, "O")), "whole numbers"),
        (line("Malmö"), "not UTF-8"),
    ],
)
def test_bad_lines_are_named(tmp_path, bad, cause):
    with pytest.raises(InputError, match=rf"gold\.jsonl, line 3: .*{cause}"):
        read(tmp_path, f"{line('Fine')}\n\n{bad}\n", "latin-1")
