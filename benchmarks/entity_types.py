"""Draw a converted wiki's entities by link count, and list their types to be checked.

    python benchmarks/entity_types.py CORPUS [--named] [--blind] [--seed 1] [--size 300]

Only entities with a page are drawn, with replacement. Draw with a new seed once the rules are
fixed, label the `--blind` list first, and then compare. Count the entities that have a type, those
of them that are right, and the named ones that one of the labels would fit.
"""

import argparse
from pathlib import Path

import numpy as np
import pyarrow.compute as pc

from spacy_bertentity.kb import KnowledgeBase


def draw(kb: KnowledgeBase, size: int, seed: int, named_only: bool) -> list[int]:
    table = kb.entities.table[: kb.n_named if named_only else len(kb.entities)]
    has_page = pc.utf8_length(table["description"]).to_numpy() > 0
    weights = table["links"].to_numpy() * has_page
    return np.random.default_rng(seed).choice(len(table), size, p=weights / weights.sum()).tolist()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--named", action="store_true", help="leave out concepts")
    parser.add_argument("--blind", action="store_true", help="hide the types")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--size", type=int, default=300)
    options = parser.parse_args()
    kb = KnowledgeBase.from_disk(options.corpus / "kb")
    rows = draw(kb, options.size, options.seed, options.named)
    ids, types, leads = (kb.entities.values(name, rows) for name in ("id", "type", "description"))
    for kb_id, label, lead in zip(ids, types, leads, strict=True):
        print(kb_id, "" if options.blind else label, lead[:160], sep="\t")
    print(f"{sum(map(bool, types)) / len(rows):.1%} of {len(rows)} have a type.")


if __name__ == "__main__":
    main()
