"""The `tune` command."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from spacy_bertentity.cli.options import ANNOTATION_FILES, GpuId, PipelineOutput
from spacy_bertentity.cli.tables import print_table
from spacy_bertentity.errors import InputError

if TYPE_CHECKING:
    from spacy_bertentity.evaluation.operating_points import OperatingPoint


def tune(
    pipeline: Annotated[str, Argument(help="A pipeline's folder or package name.")],
    data: Annotated[Path, Argument(help=f"Texts that it has not learnt from: {ANNOTATION_FILES}.")],
    output: PipelineOutput,
    precision: Annotated[
        float | None,
        Option(
            help="The share of links that should be right, such as 0.95. It takes the best F1 "
            "that reaches this with a standard error to spare, or else the safest "
            "threshold. Without it, the best F1."
        ),
    ] = None,
    gpu_id: GpuId = -1,
) -> None:
    """Choose a pipeline's thresholds, for the best F1 or for a wanted precision.

    One threshold is for the mentions that it detects, and one for those that it is given. They are
    saved as each pipe's settings threshold and nil_threshold, and hold until you change them or
    tune again.

    It prints precision with its 95% interval, recall and F1, before and after. With fewer than 10
    links in the data it changes nothing, and it says when there are too few to be sure.
    """
    if precision is not None and not 0 < precision <= 1:
        raise InputError(f"--precision is a share, such as 0.95; not {precision:g}.")

    from spacy_bertentity.corpora.annotations import files_read
    from spacy_bertentity.evaluation.operating_points import LEAST_LINKS, links_needed
    from spacy_bertentity.evaluation.scorer import TITLES
    from spacy_bertentity.pipeline.assess import EvaluationSample, select_examples
    from spacy_bertentity.pipeline.devices import use_device
    from spacy_bertentity.pipeline.loading import last_trained, load_pipeline
    from spacy_bertentity.pipeline.saving import check_output, save_beside_earlier
    from spacy_bertentity.pipeline.tuning import choose, set_thresholds
    from spacy_bertentity.storage.guards import (
        check_pipeline_output,
        refuse_overwriting,
        saved_entries,
    )

    refuse_overwriting(output, *files_read(data), entries=saved_entries(output))
    check_pipeline_output(output)
    use_device(gpu_id)
    nlp = load_pipeline(pipeline)
    check_output(nlp, output)
    known = last_trained(nlp, pipeline).require_kb().entities
    choices = choose(nlp, select_examples(data, nlp, EvaluationSample(), known), precision)
    set_thresholds(nlp, choices)
    save_beside_earlier(nlp, output)
    for kind, (before, after) in choices.items():
        header = [TITLES[kind], "Threshold", "Links", "Precision", "95% interval", "Recall", "F1"]
        print_table(header, [["Before", *_figures(before)], ["After", *_figures(after)]])
        if precision and after.counts.precision < precision:
            print(f"No threshold reaches a precision of {precision:g}. This one is the safest.")
        if not after.is_sure(precision):
            print(
                f"The data is too small to tell: that takes about {links_needed(precision)} links."
            )
    if not choices:
        few = f"fewer than {LEAST_LINKS} links to the KB's entities"
        print(f"The data is too small to tell: it has {few}. The thresholds are unchanged.")
    print(f"The pipeline is in {output}")


def _figures(point: "OperatingPoint") -> list[str]:
    counts, (least, most) = point.counts, point.precision_interval()
    return [
        f"{point.threshold:.3g}",
        f"{point.n_links:,}",
        f"{100 * counts.precision:.1f}",
        f"{100 * least:.1f} to {100 * most:.1f}",
        f"{100 * counts.recall:.1f}",
        f"{100 * counts.f1:.1f}",
    ]
