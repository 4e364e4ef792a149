from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from spacy_bertentity.cli.options import GpuId
from spacy_bertentity.cli.scores import print_scores, score_tables
from spacy_bertentity.errors import InputError


class CandidateSource(StrEnum):
    listed = "listed"
    search = "search"


def evaluate(
    pipeline: Annotated[str, Argument(help="A trained pipeline's folder or package name.")],
    data: Annotated[
        Path, Argument(help="Annotations: JSONL, PubTator, BioC, brat, AIDA, .spacy and others.")
    ],
    output: Annotated[
        Path | None, Option("--output", "-o", help="A JSON file for the scores.")
    ] = None,
    report: Annotated[
        Path | None, Option(help="An HTML page to write, with curves and the errors in context.")
    ] = None,
    gpu_id: GpuId = -1,
    candidates: Annotated[
        CandidateSource,
        Option(
            case_sensitive=False, help="The data's own lists, if any, or the reranker's search."
        ),
    ] = CandidateSource.listed,
    sample: Annotated[int, Option(min=0, help="Score this many random mentions; 0 is all.")] = 0,
    seed: Annotated[int, Option(help="Of the sample.")] = 0,
) -> None:
    """Score a pipeline beside the baselines."""
    _check_outputs(pipeline, data, output, report)

    import srsly

    from spacy_bertentity.display.report import render_report
    from spacy_bertentity.pipeline.assess import EvaluationSample, assess

    selection = EvaluationSample(sample, seed, listed=candidates == CandidateSource.listed)
    result = assess(pipeline, data, gpu_id=gpu_id, selection=selection)
    print_scores(result.scores)
    if output:
        output.parent.mkdir(parents=True, exist_ok=True)
        srsly.write_json(output, result.scores)
    if report:
        tables = list(score_tables(result.scores))
        page = render_report(
            f"{pipeline} on {data}",
            tables,
            result.model,
            result.dictionary,
            result.kb,
            result.scores["calibration"],
        )
        report.parent.mkdir(parents=True, exist_ok=True)
        report.write_text(page, "utf-8")
        print(f"The report is in {report}")


def _check_outputs(pipeline: str, data: Path, output: Path | None, report: Path | None) -> None:
    from spacy_bertentity.corpora.annotations import files_read
    from spacy_bertentity.storage.guards import is_same_file, refuse_overwriting

    if output and report and is_same_file(output, report):
        raise InputError(f"The report would overwrite the scores in {output}. Name two files.")
    # Other files in the data's folder, such as earlier scores, are not read.
    read = files_read(data) if output or report else []
    for path in filter(None, (output, report)):
        refuse_overwriting(path, pipeline, *read)
