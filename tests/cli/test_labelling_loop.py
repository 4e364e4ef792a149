"""`suggest`, the answers that `finetune` reads, and `tune`."""

import csv
import json
from dataclasses import astuple

import pytest
import spacy
from spacy.training import Example

from spacy_bertentity import add_entities
from spacy_bertentity.corpora.annotations import read_examples
from spacy_bertentity.errors import InputError
from spacy_bertentity.evaluation.scorer import gold_spans
from spacy_bertentity.mentions import Thresholds
from spacy_bertentity.pipeline import suggesting
from spacy_bertentity.pipeline.tuning import retune
from spacy_bertentity.readers.annotations.annotated import Annotated, Mark, reference_doc
from tests.helpers import LINKER, links, make_nlp, write_jsonl
from tests.reranker.helpers import add_reranker, given

FORMULA = '=HYPERLINK("x")<b>'
ROWS = [
    {"id": "007", "name": "Blue Kettle", "description": "A kettle"},
    {"id": "008", "name": "Blue Kettle", "description": "A pub"},
    {"id": "A", "name": "Acme"},
    {"id": "P0", "name": "Red Pot"},
    {"id": "P1", "name": "Red Pot"},
    {"id": "X", "name": FORMULA, "aliases": ["Zed Corp"], "description": FORMULA},
]
TEXTS = ["=1+1 Blue Kettle, é\nfor Acme", "A Blue Kettle again.", "We like Zed Corp now."]
TEXTS += [f"I saw {number} Blue Kettle there." for number in range(5)]


@pytest.fixture(scope="module")
def shop(encoder, tmp_path_factory):
    nlp = add_reranker(make_nlp(encoder), encoder, None)
    add_entities(nlp, ROWS)
    nlp.to_disk(folder := tmp_path_factory.mktemp("shop"))
    return folder


@pytest.fixture
def tasks(bertentity, shop, tmp_path):
    texts = write_jsonl(tmp_path / "texts.jsonl", [{"text": text} for text in TEXTS])

    def suggest(name):
        assert bertentity("suggest", shop, texts, "-o", tmp_path / name) == 0
        return tmp_path / name

    return suggest


def answers(path):
    examples = read_examples(path, spacy.blank("en"), known={row["id"] for row in ROWS})
    assert not any(token.ent_iob_ == "O" for eg in examples for token in eg.reference)
    return {s.text: s.kb_id_ for example in examples for s in gold_spans(example.reference)}


def rows_of(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def fill_in(path, filled, encoding="utf-8", **dialect):
    rows = [row | filled.get(row["mention"], {}) for row in rows_of(path)]
    with path.open("w", encoding=encoding, newline="") as file:
        writer = csv.DictWriter(file, rows[0], **dialect)
        writer.writeheader()
        writer.writerows(rows)
    return path


def test_the_most_doubtful_phrase_comes_first_and_once(tasks):
    rows = rows_of(tasks("tasks.csv"))
    assert rows[0]["mention"] == "Blue Kettle"
    assert sorted(row["mention"] for row in rows[1:]) == ["Acme", "Zed Corp"]
    options = {rows[0]["option_1"], rows[0]["option_2"]}
    assert options == {"Blue Kettle (007): A kettle", "Blue Kettle (008): A pub"}
    cells = [cell for row in rows for cell in row.values()]
    assert f"'{FORMULA} (X): {FORMULA}" in cells and not any(c.startswith("=") for c in cells)


@pytest.mark.parametrize(("encoding", "delimiter"), [("utf-8", ","), ("utf-8-sig", ";")])
def test_a_filled_sheet_is_read(tasks, encoding, delimiter):
    second = rows_of(path := tasks("tasks.csv"))[0]["option_2"][13:16]
    filled = {"Blue Kettle": {"choice": " 2"}, "Acme": {"choice": "nil"}}
    fill_in(path, filled, encoding, delimiter=delimiter)
    assert answers(path) == {"Blue Kettle": second, "Acme": "NIL"}


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ({"choice": "9"}, "a number from 1 to"),
        ({"other_id": "7"}, "drops leading zeros"),
        ({"choice": "1", "other_id": "A"}, "Empty one"),
        ({"choice": "1", "task": "{"}, "not as `bertentity suggest` wrote it"),
    ],
)
def test_a_wrongly_filled_row_is_named(tasks, cells, message):
    with pytest.raises(InputError, match=f"tasks.csv, line 2: .*{message}"):
        answers(fill_in(tasks("tasks.csv"), {"Blue Kettle": cells}))


def test_prodigys_answers_are_read(tasks):
    path, chosen = tasks("tasks.jsonl"), {"Blue Kettle": "008", "Acme": "NIL", "Zed Corp": "X"}
    records = [json.loads(line) for line in path.read_text("utf-8").splitlines()]
    for record in records:
        record |= {"accept": [chosen[record["spans"][0]["text"]]], "answer": "accept"}
        assert record["accept"][0] in [option["id"] for option in record["options"]]
    assert answers(write_jsonl(path, records)) == chosen


def test_label_studios_answers_are_read(tasks):
    records = json.loads((path := tasks("tasks.json")).read_text("utf-8"))
    values = {"Blue Kettle": {"choices": ["008"]}, "Acme": {"text": ["007"]}}
    for record in records:
        chosen = [
            value for name, value in values.items() if f"[[{name}]]" in record["data"]["excerpt"]
        ]
        record["annotations"] = [{"result": [{"value": value}]} for value in chosen]
    path.write_text(json.dumps(records))
    assert answers(path) == {"Blue Kettle": "008", "Acme": "007"}


def test_a_long_text_is_cut_around_the_mention(shop, monkeypatch):
    monkeypatch.setattr(suggesting, "_CONTEXT", 20)
    nlp = spacy.load(shop)
    (task,) = suggesting.suggest_mentions(
        nlp, [nlp.make_doc("of it " * 9 + "Acme" + " it" * 20)], 1
    )
    assert (task.mention, task.text[:6], len(task.text)) == ("Acme", "of it ", 42)


def test_answers_are_never_overwritten(bertentity, tasks, shop):
    path = tasks("tasks.csv")
    assert "Name a new file" in bertentity("suggest", shop, path, "-o", path)


def test_a_nil_label_holds_until_the_name_is_added(bertentity, tasks, shop, tmp_path):
    path = fill_in(tasks("tasks.csv"), {"Acme": {"choice": "NIL"}})
    learn = "finetune", shop, "--annotations", path, "--max-steps", 1, "-o", tmp_path / "new"
    assert bertentity(*learn) == 0
    nlp = spacy.load(tmp_path / "new")
    assert links(nlp("Acme likes Zed Corp")) == {"Zed Corp": "X"}
    assert links(nlp(given(nlp, "I like Acme", "Acme"))) == {"Acme": "NIL"}
    add_entities(nlp, [{"id": "A", "name": "Acme"}])
    assert links(nlp("I like Acme")) == {}
    add_entities(nlp, [{"id": "A2", "name": "Acme", "count": 9}])
    assert links(nlp(given(nlp, "I like Acme", "Acme")))["Acme"] != "NIL"


def test_a_nil_label_spares_the_longer_name_and_the_weights(
    bertentity, tasks, shop, tmp_path, caplog
):
    path = fill_in(tasks("tasks.csv"), {"Acme": {"choice": "NIL"}})
    learn = "finetune", shop, "--annotations", path, "--max-steps", 1, "-o", tmp_path / "new"
    assert bertentity(*learn) == 0
    assert "only ever labelled NIL: ['Acme']" in caplog.text
    old, new = spacy.load(shop), spacy.load(tmp_path / "new")
    assert links(new("We like Acme Inc today")) == {"Acme Inc": "A"}
    before, after = (nlp.get_pipe(LINKER).matcher for nlp in (old, new))
    assert before.fitted_state.weights == after.fitted_state.weights
    assert before.fitted_state.word_weights == after.fitted_state.word_weights


def test_labels_of_one_sense_train_no_head_that_outvotes_the_matcher(shop):
    linker = spacy.load(shop).get_pipe(LINKER)
    assert not linker.trains_network_on([("Red Pot", "P0"), ("Red Pot", "NIL"), ("Acme", "A")])
    assert linker.trains_network_on([("Red Pot", "P0"), ("Red Pot", "P1")])


@pytest.mark.parametrize(("unread", "has_moved"), [([], True), ([(0, 11)], False)])
def test_only_whole_texts_move_the_threshold_for_detected_mentions(shop, unread, has_moved):
    nlp, text = spacy.load(shop), Annotated("We saw Acme", [Mark(7, 11, "A")], unread)
    for _, pipe in nlp.pipeline:
        pipe.tuned = Thresholds(0.999, 0.999)
    retune(nlp, [Example(nlp.make_doc(text.text), reference_doc(text, nlp)) for _ in range(12)])
    detected, given = astuple(nlp.get_pipe(LINKER).thresholds)
    assert (detected < 0.999, given < 0.999) == (has_moved, True)


def test_a_rearranged_sheet_is_read(tasks):
    path = fill_in(tasks("tasks.csv"), {"Acme": {"other_id": "007"}})
    rows = [["task", " Choice ", "Other ID", "mention"]]
    rows += [[row["task"], row["choice"], row["other_id"], row["mention"]] for row in rows_of(path)]
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, delimiter="|").writerows([*rows, ["", "", "", "Done on Monday"]])
    assert answers(path) == {"Acme": "007"}
    path.write_text("mention,choice,other_id\nAcme,1,\n")
    with pytest.raises(InputError, match='"task"'):
        answers(path)
    with pytest.raises(InputError, match="line 1: this task has no answer"):
        answers(tasks("tasks.jsonl"))


def annotations(path, n_sure, n_doubtful):
    """Half of the doubtful ones are wrong, whichever pot a pipeline prefers."""
    named = [("Acme", "A")] * n_sure + [("Red Pot", f"P{n % 2}") for n in range(n_doubtful)]
    spans = [[{"start": 7, "end": 7 + len(name), "kb_id": kb_id}] for name, kb_id in named]
    texts = [f"We saw {name}, {number} times." for number, (name, _) in enumerate(named)]
    return write_jsonl(path, [{"text": t, "spans": s} for t, s in zip(texts, spans, strict=True)])


def test_tune_trades_recall_for_precision(bertentity, shop, tmp_path, capsys):
    data = annotations(tmp_path / "dev.jsonl", 80, 20)
    assert bertentity("tune", shop, data, "-o", tmp_path / "sure", "--precision", 0.95) == 0
    assert "too small" not in capsys.readouterr().out
    assert bertentity("evaluate", tmp_path / "sure", data, "-o", tmp_path / "scores.json") == 0
    scores = json.loads((tmp_path / "scores.json").read_text())
    assert (scores["model"]["link_p"], scores["model"]["link_r"]) == (1.0, 0.8)
    assert (scores["given"]["model"]["precision"], scores["given"]["model"]["links"]) == (1.0, 80)
    assert bertentity("tune", tmp_path / "sure", data, "-o", tmp_path / "best") == 0
    assert len(spacy.load(tmp_path / "best")("We saw Red Pot, 3 times.").ents) == 1


@pytest.mark.parametrize("size", [3, 12])
def test_tune_says_when_the_data_is_too_small(bertentity, shop, tmp_path, capsys, size):
    data = annotations(tmp_path / "dev.jsonl", size, 0)
    assert bertentity("tune", shop, data, "-o", tmp_path / "new", "--precision", 0.95) == 0
    assert "too small to tell" in capsys.readouterr().out
    assert (spacy.load(tmp_path / "new").get_pipe(LINKER).threshold is None) == (size < 10)
    assert "such as 0.95" in bertentity("tune", shop, data, "-o", tmp_path, "--precision", 95)


def test_finetune_measures_on_held_out_texts(bertentity, shop, tmp_path, capsys):
    span = {"start": 0, "end": 8, "kb_id": "A"}
    records = [{"text": f"Wile Ltd sold {number}.", "spans": [span]} for number in range(34)]
    data = write_jsonl(tmp_path / "train.jsonl", records)
    learn = "finetune", shop, "--annotations", data, "--max-steps", 1, "-o", tmp_path / "new"
    assert bertentity(*learn) == 0
    (row,) = [line for line in capsys.readouterr().out.splitlines() if "accuracy" in line]
    assert row.split()[-3:] == ["5", "0.0%", "100.0%"]


def test_link_adds_the_entitys_fields(bertentity, shop, tmp_path):
    (texts := tmp_path / "in.txt").write_text("We like Zed Corp now.")
    link = "link", shop, texts, "--entity-field", "description", "--entity-field", "aliases"
    assert (
        bertentity(*link, "-o", tmp_path / "o.jsonl")
        == bertentity(*link, "-o", tmp_path / "o.csv")
        == 0
    )
    (ent,) = json.loads((tmp_path / "o.jsonl").read_text())["ents"]
    assert ent["entity"] == {"description": FORMULA, "aliases": ["Zed Corp"]}
    assert rows_of(tmp_path / "o.csv")[0]["entity_description"] == f"'{FORMULA}"
    assert 'No entity has a field "colour"' in bertentity(*link, "--entity-field", "colour")
