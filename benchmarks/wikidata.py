"""Time and peak memory of filtering a large Wikidata dump, made by repeating a small one.

    python benchmarks/wikidata.py SAMPLE GIGABYTES CLASS

The sample's items are repeated under new ids, and `convert wikidata --class CLASS` reads them.
"""

import json
import resource
import subprocess
import sys
import time
from itertools import count, cycle
from pathlib import Path
from tempfile import TemporaryDirectory

from spacy_bertentity.readers.entities.vocabularies.wikidata import read_items
from spacy_bertentity.readers.files import open_content

FIRST_NEW_ID = 1_000_000_000


def write_dump(sample: Path, path: Path, size: float) -> None:
    """The sample's items over and over, each time with a new id."""
    with open_content(sample) as content:
        items = [item for _, item in read_items(content, sample)]
    rests = [json.dumps({k: v for k, v in item.items() if k != "id"})[1:] for item in items]
    with path.open("wb") as dump:
        dump.write(b"[")
        for number, rest in zip(count(FIRST_NEW_ID), cycle(rests)):
            comma = "" if number == FIRST_NEW_ID else ","
            dump.write(f'{comma}\n{{"id": "Q{number}", {rest}'.encode())
            if dump.tell() >= size:
                break
        dump.write(b"\n]\n")


def main(sample: Path, gigabytes: float, class_id: str) -> None:
    with TemporaryDirectory() as folder:
        dump, output = Path(folder, "dump.json"), Path(folder, "entities.jsonl")
        write_dump(sample, dump, gigabytes * 1e9)
        command = [sys.executable, "-m", "spacy_bertentity", "convert", "wikidata", dump]
        start = time.perf_counter()
        subprocess.run([*command, "--output", output, "--class", class_id], check=True)
        seconds = time.perf_counter() - start
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    megabytes = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024)
    print(f"{seconds:.0f} s, {usage.ru_utime + usage.ru_stime:.0f} CPU s, {megabytes:.0f} MB")


if __name__ == "__main__":
    main(Path(sys.argv[1]), float(sys.argv[2]), sys.argv[3])
