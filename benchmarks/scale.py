"""Convert and index a multiple of a wiki: `python -m benchmarks.scale DUMP OUT --times 10`.

Each copy's titles, links and redirects end in a word of its own, so entities and aliases multiply.
The prose repeats, so the index has fewer distinct words than a real wiki of that size would give.

The copies are converted with 20,000 labelled pages, and the reranker's index is built from their
KB. Each of those stages prints its time, its CPU time and the memory of its largest process. The
package is imported only in children, which start at their parent's peak.
"""

import gzip
import os
import re
import subprocess
import sys
from argparse import ArgumentParser
from pathlib import Path
from shutil import rmtree
from time import perf_counter

from benchmarks.speed.timing import gigabytes, in_fresh_process

_ROOT = Path(__file__).resolve().parents[1]
_STAGES = ["generate", "convert", "index"]

_GAP = b"\0"  # where a copy's word goes; no XML has this character
_TITLE = re.compile(rb'(<title>|<redirect title=")([^<"]*+(?=" ?/>)|[^<]*+)')
_LINK = re.compile(rb"\[\[(?!(?i:file|image|category):)([^\[\]|<\n]++)(\|[^\[\]<\n]++)?\]\]")
_NAME = re.compile(rb"(.*?)((?:[ _]\([^()]*\))?[ _]*(?:(?<!&)(?<!&amp;)#.*)?)", re.S)
_AS_LETTERS = bytes.maketrans(b"0123456789", b"abcdefghij")


def generate(dump: Path, output: Path, times: int) -> None:
    """The first copy is the wiki itself. A shard is held in memory whole."""
    from spacy_bertentity.corpora.wiki.dump import find_shards
    from spacy_bertentity.corpora.wiki.files import open_dump

    output.mkdir(parents=True)
    for number, shard in enumerate(find_shards([dump])):
        with open_dump(shard) as (content, _):
            xml = _with_gaps(content.read())
        for copy in range(times):
            word = b" x" + (b"%d" % copy).translate(_AS_LETTERS) if copy else b""
            packed = gzip.compress(xml.replace(_GAP, word), compresslevel=1)
            (output / f"copy-{copy}-shard-{number}.xml.gz").write_bytes(packed)


def _with_gaps(xml: bytes) -> bytes:
    xml = _TITLE.sub(lambda title: title[1] + _with_gap(title[2]), xml)
    return _LINK.sub(
        lambda link: b"[[%b%b]]" % (_with_gap(link[1]), link[2] + _GAP if link[2] else b""), xml
    )


def _with_gap(title: bytes) -> bytes:
    """After the name, and so before any "(film)" or "#Section"."""
    parts = _NAME.fullmatch(title)
    return parts[1] + _GAP + parts[2] if parts and parts[1] else title


def build_index(kb: str, output: str) -> None:
    from spacy.util import load_model_from_config

    from spacy_bertentity.kb import KnowledgeBase
    from spacy_bertentity.reranker.model import RerankerModules
    from spacy_bertentity.search.index import SearchIndex
    from spacy_bertentity.training.presets import Preset

    config = Preset.read(_ROOT / "configs/reranker/cpu.cfg").config()
    reranker = load_model_from_config(config, auto_fill=True).get_pipe("mpr_reranker")
    reranker.load_encoders()
    embed, entities = RerankerModules.of(reranker.model).embedder.embed, KnowledgeBase.from_disk(kb)
    print(f"Indexing {len(entities.entities):,} entities")
    SearchIndex.build(entities, embed).to_disk(Path(output))


def _measure(stage: str, *arguments: str | Path) -> None:
    start = perf_counter()
    child = subprocess.Popen([sys.executable, *arguments], cwd=_ROOT, stdout=sys.stderr)
    _, status, usage = os.wait4(child.pid, 0)  # its usage includes that of its own workers
    child.returncode = os.waitstatus_to_exitcode(status)
    if child.returncode:
        sys.exit(f"{stage} ended with status {child.returncode}.")
    print(
        f"{stage}: {perf_counter() - start:.0f} s, {usage.ru_utime + usage.ru_stime:.0f} s of CPU, "
        f"{gigabytes(usage.ru_maxrss):.2f} GB in the largest process",
        flush=True,
    )


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("dump", type=Path, help="a dump, or a folder of its shards")
    parser.add_argument("output", type=Path, help="gets generate-xN, convert-xN and index-xN")
    parser.add_argument("--times", type=int, default=10, help="1 gives the reference")
    parser.add_argument("--workers", type=int, default=0, help="of the conversion; 0: one a core")
    parser.add_argument("--only", nargs="+", choices=_STAGES, default=_STAGES)
    options = parser.parse_args()
    folders = {stage: options.output.resolve() / f"{stage}-x{options.times}" for stage in _STAGES}
    for stage in options.only:  # or the converter would skip its finished work
        rmtree(folders[stage], ignore_errors=True)
    dump, corpus, index = folders.values()
    if "generate" in options.only:
        in_fresh_process(generate, options.dump, dump, options.times)
    if "convert" in options.only:
        command = "-m", "spacy_bertentity", "convert", "wiki", dump, "--output", corpus
        settings = "--max-pages=20000", "--red-links=keep", f"--workers={options.workers}"
        _measure("convert", *command, *settings)
    if "index" in options.only:
        program = "import sys, benchmarks.scale as scale; scale.build_index(*sys.argv[1:])"
        _measure("index", "-c", program, corpus / "kb", index)


if __name__ == "__main__":
    main()
