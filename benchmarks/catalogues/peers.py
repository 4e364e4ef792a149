"""Other tools, each given the catalogue's names and aliases, and nothing else to look up."""

import sys
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from types import ModuleType
from typing import NamedTuple

import spacy
from spacy.language import Language
from spacy.matcher import PhraseMatcher
from spacy.util import filter_spans

from benchmarks.catalogues.scoring import score
from benchmarks.catalogues.tasks import Row, Task
from spacy_bertentity.corpora.annotations import read_examples
from spacy_bertentity.evaluation.counts import Link
from spacy_bertentity.evaluation.scorer import gold_spans
from spacy_bertentity.kb import NIL
from spacy_bertentity.kb.changes import Entry
from spacy_bertentity.kb.sources import read_entries
from spacy_bertentity.mentions import Thresholds, bare


class Peer(NamedTuple):
    link: Callable[[str], str]  # a mention's id, or NIL
    find: Callable[[str], list[Link]] | None = None  # a text's links


def phrase_matcher(entries: Sequence[Entry], nlp: Language) -> Peer:
    """The longest exact names, case folded. Stop words, such as "WAS", are only linked if given."""
    ids = _ids_by_name(entries, str.lower)
    matcher = PhraseMatcher(nlp.vocab)
    for name, kb_id in ids.items():
        if name not in nlp.Defaults.stop_words:
            matcher.add(kb_id, [nlp.make_doc(name)])

    def find(text: str) -> list[Link]:
        # Folding the text, unlike attr="LOWER", also has "St." and "st." tokenized alike.
        folded = "".join(char.lower()[0] for char in text)
        spans = filter_spans(matcher(nlp.make_doc(folded), as_spans=True))
        return [Link(span.start_char, span.end_char, span.label_) for span in spans]

    return Peer(lambda mention: ids.get(mention.lower(), NIL), find)


def nearest_name(entries: Sequence[Entry], nlp: Language) -> Peer:
    """By rapidfuzz's edit distance, with the words sorted. It finds no mentions, and has no NIL."""
    from rapidfuzz import fuzz, process, utils

    def form(name: str) -> str:
        return " ".join(sorted(utils.default_process(name).split()))

    ids = _ids_by_name(entries, form)
    names = list(ids)
    return Peer(lambda mention: ids[process.extractOne(form(mention), names, scorer=fuzz.ratio)[0]])


def gilda(entries: Sequence[Entry], nlp: Language) -> Peer:
    """Without a context, which would have it download disambiguation models for its own terms."""
    _replace_unidecode()
    from gilda import Grounder, Term
    from gilda.ner import annotate
    from gilda.process import normalize

    grounder = Grounder(
        Term(norm, name, "KB", entry.entity.id, entry.entity.name, status, "catalogue")
        for entry in entries
        for name in entry.names
        for status in ["name" if name == entry.entity.name else "synonym"]
        if (norm := normalize(name)).strip()
    )

    def link(mention: str) -> str:
        best = grounder.ground_best(mention)
        return best.term.id if best else NIL

    def find(text: str) -> list[Link]:
        found = annotate(text, grounder=grounder, context_text="")
        return [Link(own.start, own.end, own.matches[0].term.id) for own in found]

    return Peer(link, find)


PEERS = {
    "matcher": ("PhraseMatcher", phrase_matcher),
    "rapidfuzz": ("rapidfuzz", nearest_name),
    "gilda": ("Gilda", gilda),
}


def measure(system: str, task: Task) -> list[Row]:
    title, build = PEERS[system]
    entries, nlp = (
        read_entries(task.entities, task.catalogue.columns),
        spacy.blank(task.catalogue.lang),
    )
    try:
        peer = build(entries, nlp)
    except ModuleNotFoundError as error:
        return [Row(title, f"skipped: no {error.name}; see requirements-peers.txt")]
    examples, link = read_examples(task.gold, nlp), cache(peer.link)
    given = [
        [replace(bare(span), settled=link(span.text)) for span in gold_spans(example.reference)]
        for example in examples
    ]
    found = [peer.find(example.text) for example in examples] if peer.find else None
    ids = {entry.entity.id for entry in entries}
    return [Row(title, score(examples, ids, given, Thresholds(), found))]


def _ids_by_name(entries: Sequence[Entry], form: Callable[[str], str]) -> dict[str, str]:
    """Of namesakes, the one with the highest count, and else one whose main name it is."""
    names = [(name, entry.entity) for entry in entries for name in entry.names]
    names.sort(key=lambda pair: (-pair[1].count, pair[0] != pair[1].name))
    ids: dict[str, str] = {}
    for name, entity in names:
        ids.setdefault(form(name), entity.id)
    return ids


def _replace_unidecode() -> None:
    """Gilda spells names in ASCII with Unidecode, which is under the GPL. anyascii stands in."""
    from anyascii import anyascii

    module = sys.modules["unidecode"] = ModuleType("unidecode")
    vars(module)["unidecode"] = anyascii
