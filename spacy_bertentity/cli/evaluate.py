"""The `evaluate` command."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from spacy_bertentity.cli.options import ANNOTATION_FILES, GpuId
from spacy_bertentity.cli.scores import print_scores, score_tables
from spacy_bertentity.errors import InputError


class _CandidateSource(StrEnum):
    listed = "listed"
    search = "search"


def evaluate(
    pipeline: Annotated[str, Argument(help="A trained pipeline's folder or package name.")],
    data: Annotated[Path, Argument(help=f"Annotations: {ANNOTATION_FILES}.")],
    output: Annotated[
        Path | None, Option("--output", "-o", help="A JSON file to write all scores to.")
    ] = None,
    report: Annotated[
        Path | None,
        Option(
            help="An HTML page to write, with the scores, curves, and up to 200 errors of each "
            "kind in context. It needs no other file."
        ),
    ] = None,
    gpu_id: GpuId = -1,
    candidates: Annotated[
        _CandidateSource,
        Option(
            case_sensitive=False,
            help="Whether the reranker chooses among the data's own lists, where it has them, or "
            "searches. Detected mentions are always searched for.",
        ),
    ] = _CandidateSource.listed,
    sample: Annotated[
        int,
        Option(
            min=0,
            help="Score this many gold mentions, drawn at random; 0 is all. The rest of their "
            "pages counts as unannotated.",
        ),
    ] = 0,
    seed: Annotated[int, Option(help="The seed for the sample.")] = 0,
) -> None:
    """Score a pipeline beside the baselines.

    For "Finding and linking" it gets the plain texts, and a link is right if its edges and its id
    are. For "Mentions given" it is told where the gold mentions are. "NILs left alone" is the share
    of gold NILs that get no link. The calibration error is how far a link's score is, on average,
    from the share of right links with about that score.

    The dictionary baseline links the longest aliases to their most linked entities, at the
    threshold that is best for this data. A catalogue also gets its names in any letter case, and
    the nearest name by letter trigrams.
    """
    _check_outputs(pipeline, data, output, report)

    import srsly

    from spacy_bertentity.display.report import render_report
    from spacy_bertentity.pipeline.assess import EvaluationSample, assess

    selection = EvaluationSample(sample, seed, listed=candidates == _CandidateSource.listed)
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
