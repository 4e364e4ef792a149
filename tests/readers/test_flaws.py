import json

import pytest

from spacy_bertentity.errors import InputError
from spacy_bertentity.readers.entities import read_entries
from tests.readers import test_jsonl, test_sources

GOLD = test_jsonl.line("Oslo", (0, 4, "O"))


def concepts(*numbers):
    return [json.dumps({"concept_id": f"C{n}", "canonical_name": f"Flu {n}"}) for n in numbers]


def read(folder, lines):
    return [row[0] for row in test_sources.read(folder, "\n".join(lines), "kb.jsonl")]


@pytest.mark.parametrize("bad", ['{"concept_id": ', "3", '{"concept_id": "C9"}'])
def test_a_flawed_entity_costs_a_warning(tmp_path, caplog, bad):
    assert read(tmp_path, [*concepts(1), bad, *concepts(2)]) == ["C1", "C2"]
    [warning] = caplog.messages
    assert "kb.jsonl, line 2: " in warning


def test_a_cut_file_or_one_with_many_flaws_is_refused(tmp_path):
    for rest in ['{"concept_id": '], ["{", "{", *concepts(4)]:
        with pytest.raises(InputError, match="line 4: not one JSON object"):
            read(tmp_path, [*concepts(1, 2, 3), *rest])


def test_warnings_are_limited(tmp_path, caplog):
    assert len(read(tmp_path, [*concepts(*range(300)), *["3"] * 25])) == 300
    assert len(caplog.messages) == 20
    assert caplog.messages[-1].endswith("5 more are flawed.")


def test_flawed_aliases_cost_only_themselves(caplog):
    aliases = [["A"], [{"a": 1}], ["C"]]
    entries = read_entries({"id": n, "name": "X", "aliases": x} for n, x in enumerate(aliases))
    assert [[*entry.aliases] for entry in entries] == [["A"], [], ["C"]]
    assert 'item 2: "aliases" must be text' in caplog.text


@pytest.mark.parametrize(
    ("cell", "count", "cause"),
    [("#DIV/0!", 0, "left out"), ("about 9", 0, "left out"), ("1.200", 1.2, "read as a decimal")],
)
def test_a_doubtful_count_costs_a_warning(tmp_path, caplog, cell, count, cause):
    (path := tmp_path / "kb.csv").write_text(f"id,name,count\nQ1,A,3\nQ2,B,{cell}\nQ3,C,5\n")
    assert [entry.entity.count for entry in read_entries(path)] == pytest.approx([3, count, 5])
    [warning] = caplog.messages
    assert "line 3: " in warning
    assert cause in warning


@pytest.mark.parametrize("bad", ['{"text": ', "3", '{"text": "a"}', test_jsonl.line("a", (0, 1))])
def test_an_incomplete_annotation_costs_a_warning(tmp_path, caplog, bad):
    assert test_jsonl.read(tmp_path, f"{GOLD}\n{bad}\n{GOLD}") == [[("Oslo", "O")]] * 2
    [warning] = caplog.messages
    assert "gold.jsonl, line 2: " in warning


def test_one_wrong_offset_refuses_the_annotations(tmp_path):
    with pytest.raises(InputError, match="line 51: 0:5 marks nothing"):
        test_jsonl.read(tmp_path, f"{GOLD}\n" * 50 + test_jsonl.line("Oslo", (0, 5, "O")))
