"""Times `read_entries` against pandas' `read_csv` on generated files, in CPU seconds.

python -m benchmarks.reading [ROWS ...]

Each reading has a new process, whose peak memory includes the imports. `read_entries` makes
entries only as they are asked for, so the time to go through them all is given as well.
"""

import random
import resource
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from spacy_bertentity.readers.entities import read_entries


def names(count: int) -> Iterator[tuple[int, str]]:
    chance = random.Random(0)
    words = ["".join(chance.choices("abdeéghiklmnoprstu", k=7)) for _ in range(20_000)]
    return ((row, " ".join(chance.choices(words, k=2)).title()) for row in range(count))


def catalogue(count: int) -> Iterator[str]:
    yield "id,name,description,aliases,type,count\n"
    for row, name in names(count):
        yield f'Q{row},{name},"a firm, known as {name}",{name[:7]}|{name} Co,ORG,{row % 997}\n'


def synonyms(count: int) -> Iterator[str]:
    yield "cui,name,name_status\n"
    yield from (f"C{row // 3:07},{name},{'PAA'[row % 3]}\n" for row, name in names(count))


def atoms(count: int) -> Iterator[str]:
    for row, name in names(count):
        term = f"C{row // 3:07}|ENG|{'PSS'[row % 3]}|L{row:07}|PF|S{row:07}|Y|A{row:08}"
        yield f"{term}||M{row // 3:07}|D{row // 9:06}|MSH|ET|D{row // 9:06}|{name}|0|N|256|\n"


def time_pandas(path: Path) -> float:
    options = {"sep": "|", "header": None, "quoting": 3} if path.suffix == ".RRF" else {}
    start = time.process_time()
    pd.read_csv(path, **options)
    return time.process_time() - start


def time_entries(path: Path) -> tuple[float, float, float]:
    """The seconds to read, the peak gigabytes, and the seconds to make every entry."""
    start = time.process_time()
    entries = read_entries(path)
    read = time.process_time()
    for _ in entries:
        pass
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9
    return read - start, peak, time.process_time() - read


def main(counts: list[int]) -> None:
    files = {"catalogue.csv": catalogue, "synonyms.csv": synonyms, "MRCONSO.RRF": atoms}
    print("| File | Rows | pandas | read_entries | Ratio | Peak GB | Making every entry |")
    for name, lines in files.items():
        for count in counts:
            with TemporaryDirectory() as folder:
                with (path := Path(folder, name)).open("w", encoding="utf-8") as file:
                    file.writelines(lines(count))
                with ProcessPoolExecutor(1, get_context("fork")) as pool:
                    baseline = pool.submit(time_pandas, path).result()
                with ProcessPoolExecutor(1, get_context("fork")) as pool:
                    seconds, peak, making = pool.submit(time_entries, path).result()
            figures = (f"{x:.2f}" for x in (baseline, seconds, seconds / baseline, peak, making))
            print(f"| {name} | {count:,} | {' | '.join(figures)} |", flush=True)


if __name__ == "__main__":
    main([*map(int, sys.argv[1:])] or [100_000, 1_000_000])
