"""Has a released commit write its own fixtures, to tests/release/fixtures/COMMIT.tar.xz.

    python -m tests.release.make_fixtures d9aae7e
    python -m tests.release.make_fixtures without-added

The fixtures are the record of a release. If a test of them fails, mend the package: do not make
them again.

| In the archive            | Written by       | What it is                                     |
|---------------------------|------------------|------------------------------------------------|
| pipeline/, pipeline.json  | every commit     | a pipeline, and its answers                    |
| pipeline.bytes            | every commit     | the same, from `nlp.to_bytes`                  |
| docs.spacy, docs.json     | every commit     | docs that it annotated, and what they hold     |
| paper/, paper.json        | d9aae7e          | the paper's head, and another reader           |
| corpus/, corpus.json      | d9aae7e, 357e0cc | a converted wiki, and what its readers gave    |
| runs/NAME/, NAME.json     | d9aae7e, 357e0cc | a stopped run, its command, and where it ended |
| encoder/, configs/        | d9aae7e, 357e0cc | what those runs were started with              |
| added/                    | 357e0cc          | the wiki's pipeline, with added entities       |
| flexible/, exact/         | 357e0cc          | blank pipelines after `add_entities`           |
| fitted/                   | 357e0cc          | from `fit --texts --annotations`               |
| contents.json             | 357e0cc          | each pipeline's entities and settings          |

A better matcher may change the scores of added entities, and with them those of their rivals. So
without-added.tar.xz has the answers that 357e0cc gave with the pipelines up to d9aae7e once their
added entities were removed, as COMMIT/NAME.json.
"""

import io
import json
import lzma
import os
import shutil
import string
import subprocess
import sys
import tarfile
import tomllib
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch
from xml.sax.saxutils import escape

import spacy
import srsly
import torch
from spacy.tokens import DocBin
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors
from transformers import BertConfig, BertModel, PreTrainedTokenizerFast

from tests.release import material
from tests.release.answers import answers_of, describe, examples_of, make_doc
from tests.release.helpers import COMMITS, WITHOUT_ADDED, read_json
from tests.release.material import ADDED, REMOVED, TEXTS, WIKI

ROOT = Path(__file__).resolve().parents[2]
FIXTURES = Path(__file__).resolve().parent / "fixtures"
FIRST, LAST = "5910a5d", "d9aae7e"  # the first has no reranker, and no way to add entities
CATALOGUE = "ba166f7"  # writes an untrained pipeline, whose matchers link added entities
LONG_TAIL = "357e0cc"  # its wiki's pipeline has one, and it writes every kind of catalogue
VOCAB_SIZE = 12  # of that pipeline, which leaves most of the wiki to the tail
# A run knows its encoder by the files' times, so they are set to one that an archive keeps.
MTIME = 1_700_000_000
STOPPED_AT, MAX_STEPS = 31, 60

SETTINGS = {
    "paths.corpus": "corpus",
    "training.max_steps": MAX_STEPS,
    "training.eval_frequency": STOPPED_AT - 1,
    "training.batcher.size": 6,
    # Adam turns the rounding in a gradient that should be 0 into whole steps, unless eps is above.
    "training.optimizer.eps": 1e-4,
    "training.optimizer.learn_rate.initial_rate": 2e-3,
    "training.optimizer.learn_rate.warmup_steps": 10,
    "training.optimizer.learn_rate.total_steps": 2 * MAX_STEPS,
}
COMPONENTS = {
    "linker": {
        "components.bert_entity_linker.model.encoder.precision": "float32",
        "components.bert_entity_linker.model.encoder.frozen_layers": 0,
        # A gate that is sure of everything would score 1 whatever the order of its features.
        "components.bert_entity_linker.model.head_rate": 1e-3,
    },
    "reranker": {
        "vars.search_encoder": "encoder",
        "components.mpr_reranker.model.precision": "float32",
        "components.mpr_reranker.model.frozen_layers": 0,
        "components.mpr_reranker.model.head_rate": 3e-3,
        "components.mpr_reranker.n_candidates": 8,
        "components.mpr_reranker.n_read": 4,
    },
}


def main(commit):
    with TemporaryDirectory() as temporary:
        source, output = Path(temporary, "source"), Path(temporary, "output")
        extract(LONG_TAIL if commit == WITHOUT_ADDED else commit, source)
        output.mkdir()
        variables = {"PYTHONPATH": f"{source}{os.pathsep}{ROOT}", "PYTHONHASHSEED": "0"}
        variables |= {"OMP_NUM_THREADS": "1", "HF_HUB_OFFLINE": "1"}
        command = [sys.executable, "-m", __spec__.name, commit, source]
        subprocess.run(command, cwd=output, env=os.environ | variables, check=True)
        pack(output, FIXTURES / f"{commit}.tar.xz")


def extract(commit, folder):
    """The commit's code, with metadata that hides the entry points of an installed version."""
    paths = "spacy_bertentity", "configs", "project.yml", "pyproject.toml"
    archive = subprocess.check_output(["git", "archive", commit, *paths], cwd=ROOT)
    with tarfile.open(fileobj=io.BytesIO(archive)) as tar:
        tar.extractall(folder, filter="data")
    project = tomllib.loads((folder / "pyproject.toml").read_text("utf-8"))["project"]
    metadata = folder / f"spacy_bertentity-{project['version']}.dist-info"
    metadata.mkdir()
    (metadata / "METADATA").write_text(f"Name: {project['name']}\nVersion: {project['version']}\n")
    lines = []
    for group, points in project["entry-points"].items():
        lines += [f"[{group}]", *(f"{name} = {target}" for name, target in points.items())]
    (metadata / "entry_points.txt").write_text("\n".join(lines))


def pack(folder, path):
    """With nothing of the machine or its user. xz stores the copies of a model only once."""
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as tar:
        for file in sorted(filter(Path.is_file, folder.rglob("*"))):
            member = tarfile.TarInfo(file.relative_to(folder).as_posix())
            member.size, member.mtime = file.stat().st_size, MTIME
            tar.addfile(member, io.BytesIO(file.read_bytes()))
    for place in (folder.parent, ROOT, sys.prefix):
        assert os.fsencode(place) not in packed.getvalue(), f"a fixture names {place}"
    for_floats = {"id": lzma.FILTER_LZMA2, "preset": 7 | lzma.PRESET_EXTREME, "lc": 2, "lp": 2}
    path.write_bytes(lzma.compress(packed.getvalue(), filters=[for_floats]))


# The rest runs in the output folder, with the release as `spacy_bertentity`.


def write_fixtures(commit, source):
    if commit == WITHOUT_ADDED:
        write_answers_without_added()
    elif commit == CATALOGUE:
        write_encoder(Path("encoder"))
        write_catalogue()
    else:
        write_encoder(Path("encoder"))
        write_trained(commit, source)
    for name, module in sys.modules.items():
        if name.startswith("spacy_bertentity") and module.__file__:
            assert Path(module.__file__).is_relative_to(source), f"{name} is not the release's"


def write_answers_without_added():
    from tests.release.contents import without_added

    def load(path):
        names = spacy.util.load_config(path / "config.cfg")["nlp"]["pipeline"]
        config = {f"components.{name}.matching": "flexible" for name in names}
        return without_added(spacy.load(path, config=config))

    for commit in COMMITS:
        Path(commit).mkdir()
        with TemporaryDirectory() as folder, tarfile.open(FIXTURES / f"{commit}.tar.xz") as archive:
            archive.extractall(folder, filter="data")
            for name in ("pipeline", "paper") if commit == LAST else ("pipeline",):
                texts = next(iter(read_json(Path(folder, f"{name}.json")).values()))
                write_json(f"{commit}/{name}.json", answers_of(load(Path(folder, name)), [*texts]))


def write_catalogue():
    from spacy_bertentity import add_entities, remove_entities

    nlp, encoder = spacy.blank("en"), {"name": "encoder", "precision": "float32"}
    nlp.add_pipe("bert_entity_linker", config={"model": {"encoder": encoder}})
    model = {"encoder": "encoder", "search_encoder": "encoder", "precision": "float32"}
    nlp.add_pipe("mpr_reranker", config={"model": model})
    add_entities(nlp, [entity | {"count": 10**n} for n, entity in enumerate(ADDED)])
    add_entities(nlp, [{"id": title.replace(" ", "_"), "name": title} for title in WIKI])
    remove_entities(nlp, REMOVED)
    for weights in nlp.get_pipe("bert_entity_linker").shim.head.gate.parameters():
        weights.data.zero_()  # it is not used before training, and would be most of the archive
    write_pipeline("pipeline", nlp)
    write_bytes_and_docs()
    shutil.rmtree("encoder")


def write_trained(commit, source):
    write_dump(Path("wiki.xml"))
    bertentity("convert", "wiki", "wiki.xml", "--output", "corpus", "--workers", 1)
    Path("configs").mkdir()
    shutil.copy(source / "configs/cpu.cfg", "configs/linker.cfg")
    if commit != FIRST:
        shutil.copy(source / "configs/reranker/cpu.cfg", "configs/reranker.cfg")
    if commit == LAST:
        write_last_release()
    elif commit == LONG_TAIL:
        write_long_tail()
        write_catalogues()
        write_contents("pipeline", "added", "flexible", "exact", "fitted")
    else:
        write_earlier_release(commit)
    shutil.rmtree("scratch")
    Path("wiki.xml").unlink()


def write_last_release():
    for name in COMPONENTS:
        write_stopped_run(name)
    # From the stopped runs, so that the archive holds their weights only once.
    nlp = assemble("runs/linker/model-last", "runs/reranker/model-last")
    spread_weights(nlp)
    write_pipeline("pipeline", nlp)
    bertentity(*train_command("linker"), "--vars.head=paper", "--output", "scratch/paper")
    bertentity(*train_command("reranker"), "--vars.reader=bi", "--output", "scratch/bi")
    write_pipeline("paper", assemble("scratch/paper/model-last", "scratch/bi/model-last"))
    write_bytes_and_docs()
    write_json("corpus.json", examples_of("corpus"))


def write_long_tail():
    # As in users' pipelines, the stored configs are to keep the presets' variable here.
    del SETTINGS["training.optimizer.learn_rate.total_steps"]
    write_stopped_run("linker", f"--vars.vocab_size={VOCAB_SIZE}")
    write_stopped_run("reranker")
    parts = "runs/linker/model-last", "--reranker", "runs/reranker/model-last"
    bertentity("assemble", *parts, "--corpus", "corpus", "--output", "pipeline")
    write_json("pipeline.json", answers_of(spacy.load("pipeline"), TEXTS))
    write_bytes_and_docs()
    write_json("corpus.json", examples_of("corpus"))
    write_edited(spacy.load("pipeline"), "added")


def write_catalogues():
    encoders = {
        "bert_entity_linker": {"encoder": {"name": "encoder"}},
        "mpr_reranker": {"encoder": "encoder", "search_encoder": "encoder"},
    }
    for folder, matching in ("flexible", None), ("exact", "exact"):
        torch.manual_seed(0)  # so that the archive holds the untrained weights only once
        nlp = spacy.blank("en")
        for name, model in encoders.items():
            config = {"model": model, "matching": matching, **material.CONFIGURED}
            pipe = nlp.add_pipe(name, config=config)
            for setting, value in material.CHANGED.items():
                setattr(pipe, setting, value)
        write_edited(nlp, folder)
    annotations = (
        {
            "text": text,
            "spans": [{"start": (at := text.index(name)), "end": at + len(name), "kb_id": kb_id}],
        }
        for text, name, kb_id in material.ANNOTATED
    )
    srsly.write_jsonl("scratch/terms.jsonl", material.TERMS)
    srsly.write_jsonl("scratch/texts.jsonl", ({"text": text} for text in material.UNLABELLED))
    srsly.write_jsonl("scratch/annotations.jsonl", annotations)
    options = "--texts", "scratch/texts.jsonl", "--annotations", "scratch/annotations.jsonl"
    options += "--encoder", "encoder", "--reranker-encoder", "encoder"
    bertentity("fit", "scratch/terms.jsonl", *options, "--output", "fitted")


def write_edited(nlp, folder):
    from spacy_bertentity import add_entities, remove_entities, save_pipeline

    add_entities(nlp, material.PRODUCTS)
    remove_entities(nlp, REMOVED)
    save_pipeline(nlp, folder)


def write_contents(*folders):
    from tests.release.contents import contents_of

    write_json("contents.json", {folder: contents_of(spacy.load(folder)) for folder in folders})


def write_earlier_release(commit):
    bertentity(*train_command("linker"), "--output", "scratch/linker")
    if commit == FIRST:
        nlp = spacy.load("scratch/linker/model-last")
    else:
        bertentity(*train_command("reranker"), "--output", "scratch/reranker")
        nlp = assemble("scratch/linker/model-last", "scratch/reranker/model-last")
    # The gate is most of a tiny pipeline, and rounded weights pack to a fraction of the size.
    for weights in nlp.get_pipe("bert_entity_linker").shim.head.gate.parameters():
        weights.data = (32 * weights.data).round() / 32
    write_pipeline("pipeline", nlp)
    write_bytes_and_docs()
    for folder in ("encoder", "corpus", "configs"):
        shutil.rmtree(folder)


def write_stopped_run(name, *options):
    """Stops a run just after a save, and records where the release takes a copy of it."""
    from spacy_bertentity.training.learners import Learners
    from spacy_bertentity.training.loop import Trainer

    command, update, state = [*train_command(name), *options], Trainer._update, Learners.state

    def update_or_stop(trainer, *arguments):
        if trainer.progress.steps == STOPPED_AT:
            raise InterruptedError
        update(trainer, *arguments)

    def rounded_state(learners):
        """Adam's moments are half of the archive, unless they are rounded."""
        tensors = state(learners).items()
        return {key: x.bfloat16().to(x.dtype) if x.ndim else x for key, x in tensors}

    with (
        patch.object(Trainer, "_update", update_or_stop),
        patch.object(Learners, "state", rounded_state),
        suppress(SystemExit),
    ):
        bertentity(*command, "--output", f"runs/{name}")
    resumed = shutil.copytree(f"runs/{name}", Path("scratch", name))
    progress = json.loads((resumed / "model-last/checkpoint/progress.json").read_text("utf-8"))
    assert progress["progress"]["steps"] == STOPPED_AT
    bertentity(*command, "--output", resumed)
    answers = answers_of(spacy.load(resumed / "model-last"), TEXTS)
    write_json(f"{name}.json", {"command": command, "step": STOPPED_AT, "answers": answers})


def assemble(linker, reranker):
    from spacy_bertentity import add_entities, remove_entities

    options = "--reranker", reranker, "--corpus", "corpus", "--output", "scratch/assembled"
    shutil.rmtree("scratch/assembled", ignore_errors=True)
    bertentity("assemble", linker, *options)
    nlp = spacy.load("scratch/assembled")
    add_entities(nlp, ADDED)
    remove_entities(nlp, REMOVED)
    return nlp


def spread_weights(nlp):
    """On so small a wiki, kindred features learn the same weight, and could be swapped unseen."""
    from spacy_bertentity.reranker.model import RerankerModules

    (_, linker), (_, reranker) = nlp.pipeline
    first_stage = RerankerModules.of(reranker.model).network.first_stage
    for weights in (linker.shim.head.priors.pair_weights, first_stage.weights):
        weights.data += torch.arange(len(weights)) % 3 / 3


def write_pipeline(name, nlp):
    nlp.to_disk(name)
    write_json(f"{name}.json", answers_of(spacy.load(name), TEXTS))


def write_bytes_and_docs():
    nlp = spacy.load("pipeline")
    Path("pipeline.bytes").write_bytes(nlp.to_bytes())
    docs = [nlp(make_doc(nlp, text, given)) for text in TEXTS[4:8] for given in (False, True)]
    DocBin(docs=docs).to_disk("docs.spacy")
    write_json("docs.json", [*map(describe, docs)])


def train_command(name):
    options = [f"--{key}={value}" for key, value in (SETTINGS | COMPONENTS[name]).items()]
    return ["train", f"configs/{name}.cfg", "--encoder", "encoder", *options]


def bertentity(*arguments):
    from spacy_bertentity.cli import main

    with patch.object(sys, "argv", ["bertentity", *map(str, arguments)]):
        try:
            main()
        except SystemExit as stop:
            if stop.code:
                raise


def write_encoder(folder):
    """A random BERT of one layer, which spells out all but the wiki's title words."""
    special = {name: f"[{name.upper()}]" for name in ("pad", "unk", "cls", "sep", "mask")}
    letters = string.ascii_lowercase + string.digits
    words = {word.strip("().").lower() for title in WIKI for word in title.split()}
    words |= {"the", "and", "of", "in", "is", "it", "for", "from", *letters, *".,;:!?'&-()"}
    pieces = [*special.values(), *sorted(words), *(f"##{letter}" for letter in letters)]
    tokenizer = Tokenizer(models.WordPiece({p: i for i, p in enumerate(pieces)}, unk_token="[UNK]"))
    tokenizer.normalizer = normalizers.BertNormalizer()
    tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    tokenizer.post_processor = processors.BertProcessing(("[SEP]", 3), ("[CLS]", 2))
    tokens = {f"{name}_token": token for name, token in special.items()}
    PreTrainedTokenizerFast(tokenizer_object=tokenizer, **tokens).save_pretrained(folder)
    torch.manual_seed(0)
    config = BertConfig(
        vocab_size=len(pieces),
        hidden_size=16,
        num_hidden_layers=1,
        num_attention_heads=2,
        intermediate_size=16,
        max_position_embeddings=192,
        initializer_range=0.3,  # or every text would have nearly the same [CLS] vector
    )
    model = BertModel(config)
    model.embeddings.position_embeddings.weight.data *= 0.1  # words matter more than places
    model.bfloat16().float().save_pretrained(folder)  # rounded, to pack well
    for path in folder.iterdir():
        os.utime(path, (MTIME, MTIME))


def write_dump(path):
    parts = [
        '<mediawiki xmlns="http://www.mediawiki.org/xml/export-0.11/" xml:lang="en">',
        "<siteinfo><base>https://wiki.example.org/wiki/Main_Page</base></siteinfo>",
    ]
    for number, (title, text) in enumerate(WIKI.items(), start=1):
        redirect = f'<redirect title="{text[12:-2]}"/>' if text.startswith("#REDIRECT") else ""
        parts.append(
            f"<page><title>{title}</title><ns>0</ns><id>{number}</id>{redirect}"
            f"<revision><text>{escape(text)}</text></revision></page>"
        )
    path.write_text("\n".join([*parts, "</mediawiki>"]), encoding="utf-8")
    os.utime(path, (MTIME, MTIME))


def write_json(name, value):
    Path(name).write_text(json.dumps(value, ensure_ascii=False), encoding="utf-8")


if __name__ == "__main__":
    match sys.argv[1:]:
        case [commit]:
            main(commit)
        case [commit, source]:
            write_fixtures(commit, Path(source))
        case _:
            sys.exit(__doc__)
