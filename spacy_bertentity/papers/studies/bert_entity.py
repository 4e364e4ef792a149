"""Table 1 of Broscheit (2019): five systems on AIDA-CoNLL."""

from pathlib import Path

from spacy_bertentity.corpora.benchmark import BenchmarkReader
from spacy_bertentity.linker.pipe import BertEntityLinker
from spacy_bertentity.papers.studies.results import ResultRow, Tables
from spacy_bertentity.papers.studies.runner import StudyRunner
from spacy_bertentity.pipeline.loading import find_trained, load_pipeline
from spacy_bertentity.text.tokens import blank_pipeline

_SYSTEMS = ("bert", "setting-1-frozen", "setting-1", "setting-2-frozen", "setting-2")
_SCORED = ("testa", "testb")
_MEASURES = {"strong F1": "link_f", "weak F1": "link_weak_f", "ED": "link_top1"}


def table_1(runner: StudyRunner, benchmark: Path, add_entities: bool) -> Tables:
    """Train five systems by a runner, and return Table 1 of Broscheit (2019) and their sizes.

    `benchmark` is AIDA's file. With `add_entities`, its entities join Setting II's vocabulary.
    """
    for split in ("train", *_SCORED):  # now, and not after weeks of training
        next(BenchmarkReader(str(benchmark), split)(blank_pipeline("en")))
    paths = {"paths.benchmark": str(benchmark)}
    if add_entities:
        paths["paths.add_entities_of"] = str(benchmark)
    scores, vocabularies = [], []
    for name in (f"aida/{system}" for system in _SYSTEMS):
        title: ResultRow = {"System": runner.preset(name).title}
        system_scores, vocabulary = _rows(
            runner.train(name, paths) / "model-best", benchmark, runner
        )
        scores.append(title | system_scores)
        vocabularies.append(title | vocabulary)
    return {"Table 1: InKB scores": scores, "Vocabularies": vocabularies}


def _rows(model: Path, benchmark: Path, runner: StudyRunner) -> tuple[ResultRow, ResultRow]:
    """The system's scores, and what they are over."""
    nlp = load_pipeline(model)
    linker = find_trained(nlp, BertEntityLinker)
    assert linker is not None
    scores: ResultRow = {}
    vocabulary: ResultRow = {
        "Entities": len(linker.parts()[0].entities),
        "Added from the benchmark": sum(linker.from_benchmarks.values()),
    }
    for split in _SCORED:
        found = nlp.evaluate(BenchmarkReader(str(benchmark), split, str(runner.corpus / "kb"))(nlp))
        scores |= {f"{split} {name}": 100.0 * found[key] for name, key in _MEASURES.items()}
        vocabulary[f"{split} links"] = found["link_all_gold"]
        vocabulary[f"{split} InKB"] = found["link_gold"]
    return scores, vocabulary
