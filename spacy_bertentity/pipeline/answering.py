"""Running a pipeline on annotated texts: with their mentions given, and with mentions to find."""

from collections.abc import Sequence
from itertools import chain

from spacy.language import Language
from spacy.training import Example
from spacy.util import minibatch
from tqdm import tqdm

from spacy_bertentity.evaluation.scorer import Answers
from spacy_bertentity.linker.pipe import BertEntityLinker
from spacy_bertentity.pipe import LinkingPipe, Mentions
from spacy_bertentity.pipeline.loading import find_trained, last_trained
from spacy_bertentity.reranker.pipe import MprReranker


def answer(nlp: Language, examples: Sequence[Example], name: str = "The pipeline") -> Answers:
    """Return the answers of `nlp` for the examples, with gold mentions given and on plain texts.

    The examples are not changed. `name` stands for the pipeline in an error.
    """
    return answer_in_steps(nlp, examples, name)[1]


def answer_in_steps(
    nlp: Language, examples: Sequence[Example], name: str
) -> tuple[Mentions, Answers]:
    """Run `nlp` on the examples. Return the linker's given mentions, and the final answers.

    `name` stands for the pipeline in an error.
    """
    last, batches = last_trained(nlp, name), list(minibatch(examples, 64))
    linker, reranker = find_trained(nlp, BertEntityLinker), find_trained(nlp, MprReranker)
    shown = tqdm(batches, "Linking given mentions", leave=False, unit="batch", disable=None)
    steps = [_link_given(batch, linker, reranker) for batch in shown]
    linked, given = ([*chain(*by_batch)] for by_batch in zip(*steps, strict=True))
    # A lone reranker has no mentions but the given ones, unless it matches a catalogue's names.
    detects = bool(linker) or len(nlp.pipeline) > 1 or last.finds_mentions
    found = with_predictions(nlp, examples) if detects else examples
    return linked, Answers(found, given, last.thresholds, detects)


def with_predictions(nlp: Language, examples: Sequence[Example]) -> list[Example]:
    """Return new examples whose predicted docs have passed through `nlp`."""
    docs = nlp.pipe(example.predicted.copy() for example in examples)
    shown = tqdm(docs, "Linking", len(examples), leave=False, unit="text", disable=None)
    return [Example(doc, eg.reference) for doc, eg in zip(shown, examples, strict=True)]


def enabled_pipes(nlp: Language) -> list[LinkingPipe]:
    """Return the enabled linkers and rerankers of `nlp` that have entities, in order."""
    return [pipe for _, pipe in nlp.pipeline if isinstance(pipe, LinkingPipe) and pipe.kb]


def _link_given(
    examples: Sequence[Example], linker: BertEntityLinker | None, reranker: MprReranker | None
) -> tuple[Mentions, Mentions]:
    linked = linker.answer_gold_mentions(examples) if linker else []
    return linked, reranker.link_gold_mentions(examples, linked) if reranker else linked
