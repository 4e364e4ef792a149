import json

import numpy as np
import pyarrow as pa
import pyarrow.parquet as parquet
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from transformers import AutoModel, AutoTokenizer, BertForMultipleChoice, EncoderDecoderModel

from spacy_bertentity.errors import InputError
from spacy_bertentity.papers.downstream import answering, measures, translation
from spacy_bertentity.papers.downstream.data import GoldAnswer, TaskRow, read_split, task_folder
from spacy_bertentity.papers.downstream.ensemble import build_ensemble, load_ensemble
from spacy_bertentity.papers.downstream.run import run_task, settings_for
from spacy_bertentity.papers.downstream.tasks import ENDINGS, TASKS, find_task
from tests.helpers import write_jsonl

WORDS = ["oslo", "amman", "bergen", "jordan"]
GERMAN = ["Es ist kalt und naß .", "Öl kostet heute mehr .", "Wir fahren mit dem Zug ."]


def records(task):
    """Only the last text tells the answer, so a task that dropped it could not learn."""
    if task.kind == "translation":
        return [
            {"translation": {"en": f"{en} " * 9, "de": de}}
            for en, de in zip(WORDS, GERMAN, strict=False)
        ]
    if task.kind == "answering":
        answers = {"they left oslo": "oslo", "new york is cold": "new york", "it is wet": ""}
        return [
            {
                "question": "capital",
                "context": context,
                "answers": {"text": [text][: len(text)], "answer_start": starts[: len(text)]},
            }
            for context, text in answers.items()
            for starts in [[context.index(text)]]
        ]
    same = dict.fromkeys(task.texts, "it is")
    if task.kind == "choice":
        return [same | {ending: "oslo", "label": n} for n, ending in enumerate(ENDINGS)]
    count = len(WORDS) if task.kind == "similarity" else task.n_labels
    return [same | {task.texts[-1]: WORDS[n], "label": n} for n in range(count)]


def write_task(folder, task):
    folder.mkdir(exist_ok=True)
    for split in ("train", *task.scored):
        write_jsonl(folder / f"{split}.jsonl", records(task))
    return folder


def run(task, encoders, folder, **changes):
    data = write_task(folder / "data", task)
    return run_task(task, encoders, data, folder / "out", settings_for(task, **changes), False)


@pytest.mark.parametrize("task", TASKS.values(), ids=TASKS)
def test_a_task_learns_a_small_example(task, encoder, tmp_path):
    encoders = [encoder] if task.kind == "translation" else [encoder, encoder]
    epochs = {"translation": 150, "similarity": 100}.get(task.kind, 40)
    scores = run(task, encoders, tmp_path, epochs=epochs, rate=5e-3)
    assert len(scores) >= len(task.scored)
    assert min(scores.values()) > 0.95


def test_the_settings_are_the_papers(encoder):
    assert {settings_for(TASKS[name]).epochs for name in TASKS if name != "wmt14"} == {3}
    settings = settings_for(TASKS["wmt14"])
    assert (settings.epochs, settings.rate, settings.batch_size) == (4, 5e-5, 1000)
    assert (settings.clip, settings.label_smoothing) == (0.1, 0.1)
    model = translation.translation_job(
        TASKS["wmt14"], [encoder], [TaskRow(("a", "b"))], settings
    ).model
    assert {layer.p for layer in model.modules() if isinstance(layer, torch.nn.Dropout)} == {0.2}


@pytest.mark.parametrize(("epochs", "is_frozen"), [(1, True), (3, False)])
def test_translation_keeps_the_encoder_for_an_epoch(encoder, tmp_path, epochs, is_frozen):
    run(TASKS["wmt14"], [encoder], tmp_path, epochs=epochs, batch_size=1)
    before = AutoModel.from_pretrained(encoder).state_dict()
    after = EncoderDecoderModel.from_pretrained(tmp_path / "out").encoder.state_dict()
    assert all(before[name].equal(after[name]) for name in before) == is_frozen


def test_an_ensemble_concatenates_and_loads_as_it_was_saved(encoder, tmp_path):
    other, tokenizer = tmp_path / "other", AutoTokenizer.from_pretrained(encoder)
    AutoModel.from_pretrained(encoder, num_hidden_layers=1).save_pretrained(other)
    tokenizer.save_pretrained(other)
    model, _ = build_ensemble(BertForMultipleChoice, [encoder, str(other)], 128, 2)
    pieces = tokenizer(["oslo", "amman"], return_tensors="pt")["input_ids"]
    apart = [AutoModel.from_pretrained(name)(pieces) for name in (encoder, other)]
    together = model.eval().bert(pieces)
    for output in (0, 1):
        torch.testing.assert_close(
            together[output], torch.cat([alone[output] for alone in apart], -1)
        )
    model.save_pretrained(tmp_path / "saved")
    assert load_ensemble(tmp_path / "saved")(pieces[None]).logits.equal(model(pieces[None]).logits)

    tokenizer.add_tokens(["zed"])
    tokenizer.save_pretrained(other)
    with pytest.raises(InputError, match="one tokenizer"):
        build_ensemble(BertForMultipleChoice, [encoder, str(other)], 128, 2)


def test_no_earlier_file_is_lost(encoder, tmp_path):
    run(TASKS["rte"], [encoder], tmp_path, max_steps=1)
    run(TASKS["rte"], [encoder], tmp_path, max_steps=2)
    assert (tmp_path / "out.earlier-1/model.safetensors").exists()
    with pytest.raises(InputError, match="not an encoder"):
        run(TASKS["rte"], [str(tmp_path / "out")], tmp_path)
    (tmp_path / "out/downstream.json").unlink()
    with pytest.raises(InputError, match="has other files"):
        run(TASKS["rte"], [encoder], tmp_path)


@pytest.fixture(scope="module")
def tokenizer(encoder):
    return AutoTokenizer.from_pretrained(encoder)


@given(st.integers(0, 100), st.integers(0, 700), st.integers(0, 700), st.integers(1, 20))
def test_windows_cover_the_context_and_point_at_the_answer(tokenizer, asked, before, after, size):
    text = " ".join(["oslo"] * size)
    context = "it " * before + text + " is" * after
    row = TaskRow(("we " * asked, context), answers=(GoldAnswer(3 * before, text),))
    windows = list(answering.cut_windows(tokenizer, 384, [row]))
    assert max(len(window.inputs["input_ids"]) for window in windows) <= 384
    assert (
        len({start for window in windows for start, _ in window.offsets}) == before + size + after
    )
    found = [
        tokenizer.decode(window.inputs["input_ids"][window.answer[0] : window.answer[1] + 1])
        for window in windows
    ]
    assert text in found
    assert set(found) <= {text, "[CLS]"}


def test_an_answer_is_found_nearest_to_its_offset(tmp_path):
    answers = {"text": [" oslo"], "answer_start": [7.0]}
    write_jsonl(
        tmp_path / "train.jsonl", [{"question": "", "context": "oslo and oslo", "answers": answers}]
    )
    assert read_split(TASKS["squad_v2"], tmp_path, "train")[0].answers == ((9, "oslo"),)


def test_an_empty_context_has_one_window(tokenizer):
    (window,) = answering.cut_windows(tokenizer, 384, [TaskRow(("we", ""))])
    assert (window.answer, len(window.offsets)) == ((0, 0), 0)


def test_no_batch_of_translations_passes_its_budget(tokenizer):
    rows = [TaskRow(("it " * (n % 7), "is " * (n % 11))) for n in range(77)]
    batches = list(translation.in_batches(rows, [tokenizer, tokenizer], 40))
    assert sorted(row for batch in batches for row in batch) == sorted(rows)
    for batch in batches:
        assert len(batch) * max(len(text) // 3 + 2 for row in batch for text in row.texts) <= 40


def test_measures_on_worked_examples():
    predicted, gold = np.array([1, 1, 1, 0, 0, 0]), np.array([1, 1, 0, 1, 1, 0])
    assert measures.f1(predicted, gold) == pytest.approx(4 / 7)
    assert measures.OF_LABELS["matthews"](predicted, gold) == pytest.approx(0)
    assert measures.OF_LABELS["matthews"](np.ones(6), gold) == 0
    assert measures.spearman(np.array([1, 2, 2, 90]), np.arange(4)) == pytest.approx(0.9**0.5)
    assert measures.answer_scores("The Seine!", ["river Seine", "seine"]) == (1, 1)
    assert measures.answer_scores("Le Havre port", ["Le Havre"]) == (0, 0.8)
    assert [measures.answer_scores(text, []) for text in ("", "Paris")] == [(1, 1), (0, 0)]


@pytest.mark.parametrize(
    ("name", "place"),
    [
        ("rte", "nyu-mll/glue/rte"),
        ("squad_v2", "rajpurkar/squad_v2/squad_v2"),
        ("swag", "allenai/swag/regular"),
        ("wmt14", "wmt/wmt14/de-en"),
    ],
)
def test_the_hubs_parquet_shards_read_as_json_lines_do(name, place, tmp_path, monkeypatch):
    def download(repository, repo_type, allow_patterns):
        assert (repo_type, f"{repository}/{allow_patterns}") == ("dataset", f"{place}/*")
        folder = tmp_path / place
        folder.mkdir(parents=True)
        for number, part in enumerate([records(task)[:1], records(task)[1:]]):
            parquet.write_table(pa.Table.from_pylist(part), folder / f"train-0000{number}.parquet")
        return tmp_path / repository

    task = TASKS[name]
    monkeypatch.setattr("spacy_bertentity.papers.downstream.data.snapshot_download", download)
    expected = read_split(task, write_task(tmp_path, task), "train")
    assert read_split(task, task_folder(task, "hub"), "train") == expected


@pytest.mark.parametrize(
    ("name", "change", "cause"),
    [
        ("SST-2", {"label": -1}, '"label" must be 0 to 1'),
        ("stsb", {"label": "nan"}, '"label" must be a number'),
        ("rte", {"sentence2": None}, '"sentence2" must be text'),
        ("SQuAD V2", {"answers": ["oslo"]}, "a number for each"),
        ("squad_v2", {"answers": {"text": ["Rome"], "answer_start": [1]}}, "answer 'Rome'"),
    ],
)
def test_a_bad_row_is_named_with_its_line(name, change, cause, tmp_path):
    task = find_task(name)
    good = records(task)[0]
    (tmp_path / "train.jsonl").write_text(f"{json.dumps(good)}\n\n{json.dumps(good | change)}\n")
    with pytest.raises(InputError, match=rf"train\.jsonl, line 3: .*{cause}"):
        read_split(task, tmp_path, "train")
