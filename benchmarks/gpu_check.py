"""Both `gpu` presets from end to end, in under ten minutes: `python -m benchmarks.gpu_check`.

It needs no network and no data. The encoder has BERT-base's size and random weights, and the wiki
is made of copies of the demo's. Each component is trained, killed after a checkpoint and resumed,
and the two are assembled and link texts. `--gpu-id -1 --layers 1 --width 32` tries it on a CPU.
"""

import json
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory, TemporaryFile
from time import perf_counter, sleep

import typer
from tokenizers import BertWordPieceTokenizer
from transformers import BertConfig, BertModel, PreTrainedTokenizerFast

from benchmarks.scale import generate

ROOT = Path(__file__).resolve().parents[1]
COMMAND = [sys.executable, "-m", "spacy_bertentity"]
DUMP = ROOT / "assets/demo-wiki.xml"


def main(
    gpu_id: int = 0, steps: int = 60, copies: int = 20, layers: int = 12, width: int = 768
) -> None:
    with TemporaryDirectory() as name:
        folder, device = Path(name), f"--gpu-id={gpu_id}"
        encoder, corpus = folder / "encoder", folder / "corpus"
        write_encoder(encoder, layers, width)
        generate(DUMP, folder / "dump", copies)
        run("convert", "wiki", folder / "dump", "--output", corpus)
        common = f"--paths.corpus={corpus}", f"--encoder={encoder}", f"--max-steps={steps}", device
        presets = {
            "linker": ("configs/gpu.cfg", "--corpora.dev.limit=10"),
            "reranker": (
                "configs/reranker/gpu.cfg",
                "--corpora.dev.limit=16",
                f"--search-encoder={encoder}",
            ),
        }
        for component, (config, *overrides) in presets.items():
            train(folder / component, gpu_id, "train", ROOT / config, *common, *overrides)
        parts = folder / "linker/model-last", "--reranker", folder / "reranker/model-last"
        with watched("Assembling", gpu_id):
            run("assemble", *parts, "--output", folder / "pipeline", device)
        link(folder / "pipeline", encoder, gpu_id)


def write_encoder(folder: Path, layers: int, width: int) -> None:
    pieces = BertWordPieceTokenizer()
    pieces.train_from_iterator([DUMP.read_text("utf-8")], min_frequency=1, show_progress=False)
    pieces = BertWordPieceTokenizer(pieces.get_vocab())  # which adds [CLS] and [SEP] to texts
    special = {
        f"{role}_token": f"[{role.upper()}]" for role in ("pad", "unk", "cls", "sep", "mask")
    }
    PreTrainedTokenizerFast(tokenizer_object=pieces._tokenizer, **special).save_pretrained(folder)
    shape = {"hidden_size": width, "intermediate_size": 4 * width, "num_hidden_layers": layers}
    config = BertConfig(num_attention_heads=max(width // 64, 1), **shape)
    BertModel(config).save_pretrained(folder)


def train(output: Path, gpu_id: int, *arguments: str | Path) -> None:
    command = [*COMMAND, *arguments, "--output", output]
    with subprocess.Popen(command, stdout=sys.stderr) as process:
        while not (progress := _progress(output)).get("steps"):
            if process.poll() is not None:
                sys.exit(f"Training the {output.name} ended before its first checkpoint.")
            sleep(0.2)
        process.kill()
    with watched(f"Training the {output.name}, resumed from step {progress['steps']}", gpu_id):
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
            last = progress
            while process.poll() is None:
                last = _progress(output) or last
                sleep(0.2)
            log = process.stdout.read()
        if process.returncode or "Going on from step" not in log:
            sys.exit(f"The {output.name} did not resume:\n{log}")
    if last["steps"] > progress["steps"]:
        seconds, steps, words = (last[key] - progress[key] for key in ("seconds", "steps", "words"))
        print(
            f"  {seconds / steps:.2f} s a step, {words / seconds:,.0f} tokens a second, with saving"
        )


def link(pipeline: Path, encoder: Path, gpu_id: int) -> None:
    from spacy_bertentity.pipeline.devices import use_device
    from spacy_bertentity.pipeline.loading import load_pipeline

    use_device(gpu_id)
    nlp, dump = load_pipeline(pipeline), DUMP.read_text("utf-8")
    texts = [re.sub(r"[][']", "", markup) for markup in re.findall(r"<text[^>]*>([^<]+)", dump)]
    ids = PreTrainedTokenizerFast.from_pretrained(encoder)(texts)["input_ids"]
    nlp.get_pipe("mpr_reranker").margin = 1.0  # with random weights, a cascade may read nothing
    nlp(texts[0])
    for title, disabled in ("the linker", ["mpr_reranker"]), ("both, reading everything", []):
        with watched(f"Linking with {title}", gpu_id):
            start = perf_counter()
            n_links = sum(len(doc.ents) for doc in nlp.pipe(texts, disable=disabled))
            seconds = perf_counter() - start
        print(f"  {sum(map(len, ids)) / seconds:,.0f} word pieces a second, {n_links:,} links")


def run(*arguments: str | Path) -> None:
    subprocess.run([*COMMAND, *arguments], stdout=sys.stderr, check=True)


@contextmanager
def watched(title: str, gpu_id: int) -> Iterator[None]:
    """Prints a block's time, and the share of it in which the GPU was busy."""
    query = "--query-gpu=utilization.gpu", "--format=csv,noheader,nounits", "--loop-ms=200"
    start, has_gpu = perf_counter(), gpu_id >= 0 and shutil.which("nvidia-smi")
    with TemporaryFile() as log:
        watcher = has_gpu and subprocess.Popen(["nvidia-smi", f"--id={gpu_id}", *query], stdout=log)
        try:
            yield
        finally:
            if watcher:
                watcher.terminate()
                watcher.wait()
        log.seek(0)
        shares = [int(field) for field in log.read().split() if field.isdigit()]
    busy = f", with the GPU busy for {fmean(shares):.0f}%" if shares else ""
    print(f"{title}: {perf_counter() - start:.0f} s{busy}", flush=True)


def _progress(output: Path) -> dict:
    """Empty while the checkpoint is being replaced."""
    with suppress(OSError, ValueError):
        return json.loads((output / "model-last/checkpoint/progress.json").read_bytes())["progress"]
    return {}


if __name__ == "__main__":
    typer.run(main)
