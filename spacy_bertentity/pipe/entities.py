"""A component's KB, its edits, and the matcher that follows them."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from spacy.vocab import Vocab
from thinc.api import Model

from spacy_bertentity.candidates.forms import Forms, build_forms, edited_forms
from spacy_bertentity.encoding.sentences import SentenceEncoder
from spacy_bertentity.errors import InputError
from spacy_bertentity.kb import KnowledgeBase, changes
from spacy_bertentity.kb.changes import Change, Entry
from spacy_bertentity.matching.matcher import Matcher
from spacy_bertentity.pipe.settings import ConfiguredPipe
from spacy_bertentity.rejections import Rejections


class Edit(NamedTuple):
    """A KB's change with the costly work done, which any pipe with that KB can then apply."""

    change: Change
    forms: Forms | None  # of the added entities afterwards, if there are any
    kept: list[int] | None = None  # for a new KB: the old rows of its first entities


class EntityPipe(ConfiguredPipe):
    """A component whose entities can be added and removed while it is in use.

    Args:
        vocab: The pipeline's vocabulary.
        model: The component's Thinc model.
        name: The component's name.
        scorer: The function that `score` calls, if any.
    """

    def __init__(self, vocab: Vocab, model: Model, name: str, scorer: Callable | None) -> None:
        super().__init__(vocab, model, name, scorer)
        self.rejections = Rejections()
        self._matcher: Matcher | None = None

    @property
    def kb(self) -> KnowledgeBase | None:
        """The `KnowledgeBase` that the pipe links to, or `None` until it has one."""
        raise NotImplementedError

    def require_kb(self) -> KnowledgeBase:
        """Return the pipe's KB, or raise an `InputError` that says how to get one."""
        if self.kb is None:
            raise InputError(f"'{self.name}' has no entities yet. Train it, or call add_entities.")
        return self.kb

    @property
    def matcher(self) -> Matcher | None:
        """The matcher that finds and ranks the added entities, or `None` if there are none."""
        kb, known = self.kb, self._matcher
        if kb is None or not len(kb.aliases.declared):
            return None
        if known is None or known.kb is not kb:
            fitted_state = known.fitted_state if known else None
            self._matcher = Matcher(
                kb, self.vocab.lang, self._name_encoder(), fitted_state=fitted_state
            )
        return self._matcher

    @matcher.setter
    def matcher(self, matcher: Matcher) -> None:
        self._matcher = matcher

    def load_encoders(self) -> None:
        """Load the pretrained encoders, unless the pipe has them already."""
        if self.kb is None:
            self.model.initialize()

    def check_name_encoder(self) -> None:
        """Refuse an encoder that cannot make a vector of a name."""
        if encoder := self._name_encoder():
            encoder.check()

    def add_entries(
        self, entries: Sequence[Entry], *, replace: bool = False, merge: bool = False
    ) -> None:
        """Add `entries`. `replace` drops all other entities; `merge` keeps what a known id had."""
        add_entries([self], entries, replace=replace, merge=merge)

    def remove_ids(self, ids: Sequence[str]) -> None:
        """Forget these entities. Unknown ids are passed over."""
        remove_ids([self], ids)

    def count_links(self, links: Iterable[tuple[str, str]]) -> None:
        """Add `links`, which are (anchor, id) pairs, to the KB's counts. The id may be NIL."""
        count_links([self], [*links])

    def _add_again(self, entries: Sequence[Entry]) -> None:
        """Carry added entities over to a new KB, less those that it has, or links count twice."""
        has = {entry.entity.id: entry for entry in changes.added_entries(self.kb)}
        new = [entry for entry in entries if has.get(entry.entity.id) != entry]
        self.add_entries(new, merge=True)

    def _prepare(self, change: Change, counted: Sequence[int] = ()) -> Edit:
        """The edit for a change of this pipe's KB, in which the `counted` rows gained anchors."""
        kb, lang, known = change.kb, self.vocab.lang, self._matcher
        if not len(kb.aliases.declared):
            return Edit(change, None)
        if known is None or known.kb is not self.kb:
            return Edit(change, build_forms(kb, kb.aliases.declared.tolist(), lang))
        changed = [*change.written, *change.removed, *counted]
        return Edit(change, edited_forms(known.forms, kb, changed, lang))

    def _take(self, edit: Edit) -> None:
        if edit.kept is None:
            self._apply(edit.change)
        else:
            self._start_over(edit.change, edit.kept)
            self._matcher = self._matcher if edit.kept else None
        if edit.forms and self._matcher:
            self._matcher = self._matcher.with_forms(self.require_kb(), edit.forms)
        elif edit.forms:
            encoder = self._name_encoder()
            self._matcher = Matcher(self.require_kb(), self.vocab.lang, encoder, edit.forms)

    def _apply(self, change: Change) -> None:
        raise NotImplementedError

    def _start_over(self, change: Change, kept: Sequence[int]) -> None:
        """Take a new KB, whose first entities had the `kept` rows of the old one."""
        raise NotImplementedError

    def _name_encoder(self) -> SentenceEncoder | None:
        raise NotImplementedError


def add_entries(
    pipes: Sequence[EntityPipe], entries: Sequence[Entry], *, replace: bool, merge: bool
) -> None:
    """Add entities to the KBs of several pipes.

    Args:
        pipes: The components to change.
        entries: The entities, with their aliases.
        replace: Whether all other entities are dropped.
        merge: Whether a known id keeps its aliases, its counts and any field left empty.
    """

    def prepare(pipe: EntityPipe) -> Edit:
        if pipe.kb and not replace:
            return pipe._prepare(changes.with_entries(pipe.kb, entries, merge=merge))
        change = changes.with_entries(changes.survivors(pipe.kb, entries), entries, merge=merge)
        added = change.kb.aliases.declared.tolist()
        forms = build_forms(change.kb, added, pipe.vocab.lang) if added else None
        return Edit(change, forms, changes.surviving_rows(pipe.kb, entries) if pipe.kb else [])

    if entries:
        kept = [pipe.rejections.without_new_names(entries, pipe.kb) for pipe in pipes]
        _edit(pipes, prepare)  # which may raise, and must then have changed nothing
        for pipe, rejections in zip(pipes, kept, strict=True):
            pipe.rejections = rejections


def remove_ids(pipes: Sequence[EntityPipe], ids: Sequence[str]) -> None:
    """Remove the entities with these ids from each pipe. Unknown ones are passed over."""
    with_kb = [pipe for pipe in pipes if pipe.kb]
    _edit(with_kb, lambda pipe: pipe._prepare(changes.without(pipe.require_kb(), ids)))


def count_links(pipes: Sequence[EntityPipe], links: Sequence[tuple[str, str]]) -> None:
    """Add `links`, (anchor, id) pairs, to the counts of the pipes' KBs. The id may be NIL."""

    def prepare(pipe: EntityPipe) -> Edit:
        kb = pipe.require_kb()
        rows = sorted(set(kb.entities.rows([kb_id for _, kb_id in links])))
        return pipe._prepare(Change(changes.with_links(kb, links), [], []), rows)

    _edit(pipes, prepare)
    for pipe in pipes:
        pipe.rejections = pipe.rejections.with_links(links)


def _edit(pipes: Sequence[EntityPipe], prepare: Callable[[EntityPipe], Edit]) -> None:
    """Pipes whose KBs are equal share one edit, and so have one KB and one set of forms after."""
    edits: list[Edit] = []
    for pipe in pipes:
        earlier = zip(pipes, edits, strict=False)
        shared = (edit for x, edit in earlier if x.kb is pipe.kb or (x.kb and x.kb.equals(pipe.kb)))
        edits.append(next(shared, None) or prepare(pipe))
    for pipe, edit in zip(pipes, edits, strict=True):
        pipe._take(edit)
