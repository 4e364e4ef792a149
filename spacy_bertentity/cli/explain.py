"""The `explain` command."""

from typing import Annotated

from typer import Argument


def explain(
    pipeline: Annotated[str, Argument(help="A pipeline's folder or package name.")],
    text: Annotated[str, Argument(help="The text itself, in quotes.")],
) -> None:
    """Show why each span of a text was linked or not.

    It lists every span that was considered, with its outcome, score, threshold, candidates and
    weightiest evidence. A name with no row resembled none of the KB's, so add it as an
    alias.
    """
    from spacy_bertentity.pipeline import explaining
    from spacy_bertentity.pipeline.loading import last_trained, load_pipeline

    last_trained(nlp := load_pipeline(pipeline), pipeline)
    print(explaining.explain(nlp, text))
