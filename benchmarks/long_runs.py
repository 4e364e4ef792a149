"""Kills and growth, on real data: `python -m benchmarks.long_runs CHECK DATA PIPELINE`.

PIPELINE is a trained linker. Memory is that of the largest process. CHECK is one of:

- kills: converting westeros, linking 3,000 texts and a 40-step training run are each killed up to
  ten times at random and resumed. Their results are compared with an unbroken run's, byte for byte.
- conversion: time and memory for all shards of enwiki-sample, over those for one.
- linking: time and memory for 100,000 distinct short texts, over those for 10,000.
"""

import json
import os
import signal
import subprocess
import sys
from argparse import ArgumentParser
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from time import perf_counter

_KILLS, _FEW, _MANY = 10, 10_000, 100_000
_CONFIG = Path(__file__).parents[1] / "configs" / "cpu.cfg"

Command = list[str | Path]


def kills(data: Path, pipeline: Path, work: Path) -> None:
    """Each job is run once in peace, and once with kills at random times after it has started."""
    corpus, texts = work / "convert-whole", _texts(data, work / "texts.jsonl", 3000)
    short = (
        "--max-steps=40",
        "--checkpoint-minutes=0.01",
        "--corpora.dev.limit=5",
        "--vars.vocab_size=500",
    )
    jobs: dict[str, Command] = {
        "convert": ["convert", "wiki", data / "westeros.xml.bz2", "--red-links=keep"],
        "link": ["link", pipeline, texts],
        "train": ["train", _CONFIG, f"--paths.corpus={corpus}", "--skip-finished", *short],
    }
    random, start_up = Random(0), _run(["link", pipeline, os.devnull])[0]
    for name, command in jobs.items():
        whole, killed = work / f"{name}-whole", work / f"{name}-killed"
        seconds, _ = _run([*command, "-o", whole])
        latest = start_up + 1.5 * (seconds - start_up) / _KILLS
        if name == "convert":  # whose workers need a while to finish their first batch
            latest = seconds / 2
        times = [random.uniform(start_up / 2, latest) for _ in range(_KILLS)]
        n_killed = sum(_is_killed([*command, "-o", killed], after) for after in times)
        last, _ = _run([*command, "-o", killed])
        verdict = "the same bytes" if _results(whole) == _results(killed) else "DIFFERENT"
        print(
            f"{name}: {n_killed} kills, then {last:.0f} s of {seconds:.0f}: {verdict}", flush=True
        )


def conversion(data: Path, pipeline: Path, work: Path) -> None:
    shards = sorted((data / "enwiki-sample").iterdir())
    command: Command = ["convert", "wiki", "--red-links=keep", "-o"]
    runs = _run([*command, work / "one", shards[0]]), _run([*command, work / "all", *shards])
    _compare(f"{len(shards)} shards against 1", *runs)


def linking(data: Path, pipeline: Path, work: Path) -> None:
    few, many = (_texts(data, work / f"{count}.jsonl", count) for count in (_FEW, _MANY))
    runs = (_run(["link", pipeline, texts, "-o", work / "linked"]) for texts in (few, many))
    _compare(f"{_MANY:,} texts against {_FEW:,}", *runs)


def _texts(data: Path, path: Path, count: int) -> Path:
    """Six words of the news each, and one that no other text has."""
    stories = (data / "benchmarks" / "msnbc.jsonl").read_text("utf-8").splitlines()
    words, random = [w for story in stories for w in json.loads(story)["text"].split()], Random(0)
    with path.open("w") as file:
        for number in range(count):
            start = random.randrange(len(words))
            print(
                json.dumps({"text": f"{' '.join(words[start : start + 6])} X{number}"}), file=file
            )
    return path


def _start(command: Command) -> subprocess.Popen:
    program = [sys.executable, "-m", "spacy_bertentity", *command]
    return subprocess.Popen(program, stdout=subprocess.DEVNULL)


def _run(command: Command) -> tuple[float, float]:
    """Its seconds, and the GB of its largest process."""
    started, process = perf_counter(), _start(command)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{command} failed")
    unit = 1 if sys.platform == "darwin" else 1024
    return perf_counter() - started, usage.ru_maxrss * unit / 1e9


def _is_killed(command: Command, seconds: float) -> bool:
    process = _start(command)
    try:
        process.wait(seconds)
    except subprocess.TimeoutExpired:
        process.kill()
    if process.wait() not in (0, -signal.SIGKILL):
        sys.exit(f"{command} failed")
    return process.returncode != 0


def _results(output: Path) -> list[bytes]:
    """Of a run, the tables, which every other weight has had a part in."""
    if output.is_file():
        return [output.read_bytes()]
    pattern = "model-*/*/table.safetensors" if (output / "model-last").exists() else "**/*.*"
    return [path.read_bytes() for path in sorted(output.glob(pattern))]


def _compare(title: str, small: tuple[float, float], large: tuple[float, float]) -> None:
    for unit, few, many in zip(("s", "GB"), small, large, strict=True):
        print(f"{title}: {many / few:.2f} times ({many:.2f} {unit} against {few:.2f})")


if __name__ == "__main__":
    checks = {check.__name__: check for check in (kills, conversion, linking)}
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("check", choices=checks)
    parser.add_argument("data", type=Path, help="the folder that docs/benchmarks.md describes")
    parser.add_argument("pipeline", type=Path, help="a trained linker")
    options = parser.parse_args()
    with TemporaryDirectory() as folder:
        checks[options.check](options.data, options.pipeline, Path(folder))
