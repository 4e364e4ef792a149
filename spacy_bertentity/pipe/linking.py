"""How a component annotates docs, and is tuned, scored and trained."""

from collections.abc import Container, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from typing import Any, ClassVar, NamedTuple

from spacy.tokens import Doc
from spacy.training import Example

from spacy_bertentity.doc_annotations import read_mentions, write_mentions
from spacy_bertentity.encoding.placement import use_one_thread_if_forked
from spacy_bertentity.kb import NIL
from spacy_bertentity.mentions import Mention, Thresholds
from spacy_bertentity.pipe.overrules import Overrules
from spacy_bertentity.pipe.saving import SavedPipe
from spacy_bertentity.retokenizing import split_tokens_at_mentions

Mentions = Sequence[Sequence[Mention]]  # for each doc


class Budget(NamedTuple):
    """The default length of a component's fine-tuning: `epochs`, within a range of steps."""

    mentions_a_step: int
    epochs: int
    least_steps: int
    most_steps: int


class LinkingPipe(SavedPipe):
    """A component that puts a KB's ids on mentions.

    A subclass predicts and learns, and fills in the methods that raise `NotImplementedError`.
    """

    finetuning_budget: ClassVar[Budget]
    follows_schedule: ClassVar[bool] = False  # whether training freezes it and tunes it as it goes

    frozen = False  # whether a schedule keeps the encoder from learning
    _overrules: Overrules | None = None

    # Annotation

    def pipe(self, stream: Iterable[Doc], *, batch_size: int = 128) -> Iterator[Doc]:
        """Link a stream of docs, a batch at a time.

        Args:
            stream: The docs.
            batch_size: How many docs are linked together, which bounds the memory.

        Yields:
            The same docs in order, annotated.
        """
        use_one_thread_if_forked()  # before the components upstream, which this pulls docs from
        yield from super().pipe(stream, batch_size=batch_size)

    def set_annotations(self, docs: Iterable[Doc], mentions: Mentions) -> None:
        """Apply the thresholds, and write mentions to `doc.ents` and the output span group.

        Where a linked name is only a part of a token, as in "@Tesla", the token is split.

        Args:
            docs: The docs, which are changed in place.
            mentions: What `predict` returned for them.
        """
        thresholds, scope = self.thresholds, self.scope
        for doc, in_doc in zip(docs, mentions, strict=True):
            # No token is split for a mention that is not linked.
            kept = [m for m in in_doc if not m.characters or thresholds.decide(m) != NIL]
            write_mentions(doc, split_tokens_at_mentions(doc, kept), thresholds, scope)

    @property
    def finds_mentions(self) -> bool:
        """Whether the pipe detects mentions, besides linking given ones."""
        return self.detect

    @property
    def overrules(self) -> Overrules:
        """The present `always_link` and `never_link`, prepared for the pipe's KB."""
        self._check_settings()
        always = self.always_link is True or [*map(str, self.always_link or ())]
        known, kb, never = self._overrules, self.require_kb(), [*map(str, self.never_link or ())]
        if not (
            known and known.kb is kb and (known.always_link, known.never_link) == (always, never)
        ):
            known = self._overrules = Overrules(always, never, kb)
        return known

    def link_given_only(self) -> None:
        """Detect no mentions from now on."""
        self.detect = False

    # Thresholds and scores

    def tune(self, examples: Iterable[Example], *, linked: Mentions | None = None) -> None:
        """Choose the thresholds on dev examples. They hold where the settings give none.

        Args:
            examples: The examples, whose predicted docs have passed any earlier pipes.
            linked: An earlier linker's `answer_gold_mentions`, from which a reranker also chooses
                its margin.

        Raises:
            InputError: If the pipe has no entities yet.
        """
        examples = list(examples)
        given = self._tune_on_given(examples, linked)
        found = self.predict([example.predicted for example in examples])
        self.tuned = self._choose_thresholds(examples, given, found)

    def retune(self, examples: Sequence[Example]) -> list[list[Mention]]:
        """Choose thresholds on `examples` that this pipe has annotated, and annotate them anew.

        Returns the linked gold mentions, which spare `score` linking them again.
        """
        docs, given = [eg.predicted for eg in examples], self._tune_on_given(examples, None)
        written = (read_mentions(doc, self.output_key) for doc in docs)
        found = [[m for m in in_doc if self.scope.owns(m.linker)] for in_doc in written]
        self.tuned = self._choose_thresholds(examples, given, found)
        self.set_annotations(docs, found)
        return given

    def score(self, examples: Iterable[Example], **kwargs: Any) -> dict[str, Any]:
        """Score the pipe on examples, without changing it or them.

        Args:
            examples: The examples, whose predicted docs the pipe has annotated.
            **kwargs: Further arguments for the scorer. `gold_links` may have what `retune`
                returned, by the pipe's name.

        Returns:
            The scorer's figures by name, or none if the pipe has no scorer.
        """
        if self.scorer is None:
            return {}
        examples = list(examples)
        given = kwargs.pop("gold_links", {}).get(self.name) or self.link_gold_mentions(examples)
        settings = {"given": given, "thresholds": self.thresholds, **self._scorer_settings()}
        return self.scorer(examples, **settings, **kwargs)

    def link_gold_mentions(
        self, examples: Sequence[Example], linked: Mentions | None = None
    ) -> list[list[Mention]]:
        """Rank candidates for the gold mentions that have an id or NIL, changing no doc.

        `linked` has an earlier linker's answers for them, if there is one. Returns a list for each
        of the `examples`, of its reference's mentions with their scored candidates.
        """
        raise NotImplementedError

    def answer_gold_mentions(self, examples: Sequence[Example]) -> list[list[Mention]]:
        """Link the examples' gold mentions as if they had been given, changing no doc.

        Args:
            examples: The examples.

        Returns:
            Each example's mentions with their candidates and answers, as `tune` takes for `linked`.
        """
        return [
            [replace(mention, settled=self.thresholds.decide(mention)) for mention in mentions]
            for mentions in self.link_gold_mentions(examples)
        ]

    def _tune_on_given(
        self, examples: Sequence[Example], linked: Mentions | None
    ) -> list[list[Mention]]:
        return self.link_gold_mentions(examples, linked)

    def _choose_thresholds(
        self, examples: Sequence[Example], given: Mentions, found: Mentions
    ) -> Thresholds:
        raise NotImplementedError

    def _scorer_settings(self) -> dict[str, Any]:
        return {}

    # Training

    def prepare_training(self) -> None:
        """Create any weights that the first update would, so that all ranks can share them."""

    def trains_network_on(self, links: Sequence[tuple[str, str]]) -> bool:
        """Return whether `links`, (anchor, id) pairs, train the model and not only the matcher."""
        return True

    def check_finetuning(self) -> None:
        """Refuse a pipe that cannot learn apart from the rest of its pipeline."""

    def prepare_finetuning(self, examples: Sequence[Example], taught: Container[str]) -> None:
        """Annotate the examples' references, so that ids besides the `taught` ones stay known."""

    def finetuning(self, share: float, train_encoder: bool) -> AbstractContextManager[None]:
        """Return a context in which the shared weights learn at a `share` of their rates.

        The encoder is frozen in it, unless `train_encoder` is set.
        """
        raise NotImplementedError
