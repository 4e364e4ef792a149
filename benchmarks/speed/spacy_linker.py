"""The `cpu` preset against spaCy: `python -m benchmarks.speed DATA --only against_spacy`.

spaCy's pipeline is its sentencizer, the NER of `en_core_web_md`, and an `entity_linker` that is
trained for 1,000 steps on the same fragments, entities and aliases. Both link MSNBC's stories.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import partial
from itertools import islice
from pathlib import Path

import spacy
from spacy.kb import InMemoryLookupKB
from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example
from spacy.util import fix_random_seed, minibatch
from thinc.api import to_numpy

from benchmarks.speed.linker import LINKER, link, strong_f1
from benchmarks.speed.timing import Figure, compare
from benchmarks.speed.workspace import Workspace
from spacy_bertentity.corpora.fragments import KeepCapped
from spacy_bertentity.corpora.reader import FragmentReader
from spacy_bertentity.kb import KnowledgeBase

_NOT_NAMES = ["CARDINAL", "DATE", "MONEY", "ORDINAL", "PERCENT", "QUANTITY", "TIME"]
_STEPS, _BATCH = 1000, 16
_DESCRIPTION_CHARACTERS = 400


def against_spacy(workspace: Workspace) -> Iterator[Figure]:
    ours = spacy.load(workspace.preset_linker())
    theirs = spacy.load(workspace.built("spacy", "spacy_linker.train"))
    stories = list(minibatch(workspace.news(), 5))
    times = compare(
        workspace.rounds, stories, ours=partial(link, ours), theirs=partial(link, theirs)
    )
    known = ours.get_pipe(LINKER).kb.entities
    (f1, docs), (their_f1, _) = (strong_f1(nlp, workspace.msnbc, known) for nlp in (ours, theirs))
    words = sum(map(len, docs))
    yield Figure("tokens a second", words / times.seconds("ours"), f"{words} tokens")
    yield times.ratio("times as fast as spaCy's NER and entity_linker", "theirs", "ours")
    yield Figure("F1 above theirs", f1 - their_f1, f"{f1:.1f} against {their_f1:.1f}")


def train(workspace: Workspace, output: Path) -> None:
    """On the same entities, aliases and fragments as our linker."""
    fix_random_seed(0)
    corpus = workspace.wikipedia()
    nlp = spacy.load(
        "en_core_web_md", exclude=["tok2vec", "tagger", "parser", "attribute_ruler", "lemmatizer"]
    )
    nlp.add_pipe("sentencizer", first=True)
    config = {"entity_vector_length": nlp.vocab.vectors_length, "labels_discard": _NOT_NAMES}
    linker = nlp.add_pipe("entity_linker", config=config)
    kb = _lookup_kb(KnowledgeBase.from_disk(corpus / "kb"), nlp)
    linker.set_kb(lambda vocab: kb)
    batches = minibatch(_examples(corpus, nlp, kb), _BATCH)
    linker.initialize(lambda: next(batches), nlp=nlp)
    optimizer = linker.create_optimizer()
    for batch in islice(batches, _STEPS):
        linker.update(batch, sgd=optimizer, drop=0.1)
    nlp.to_disk(output)


def _lookup_kb(ours: KnowledgeBase, nlp: Language) -> InMemoryLookupKB:
    entities = [ours.entities[row] for row in range(ours.n_linkable)]
    kb = InMemoryLookupKB(nlp.vocab, nlp.vocab.vectors_length)
    for entity in entities:
        vector = nlp.make_doc(entity.text[:_DESCRIPTION_CHARACTERS]).vector
        kb.add_entity(entity.id, entity.links, to_numpy(vector))
    senses: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for alias in ours.vocabulary().aliases.table.to_pylist():
        if alias["entity"] >= 0:
            senses[alias["alias"]][entities[alias["entity"]].id] += alias["links"] + 1
    for alias, links in senses.items():
        kb.add_alias(alias, list(links), [count / (links.total() + 1) for count in links.values()])
    return kb


def _examples(corpus: Path, nlp: Language, kb: InMemoryLookupKB) -> Iterator[Example]:
    sentencize = nlp.get_pipe("sentencizer")
    for example in FragmentReader(str(corpus / "train"), str(corpus / "kb"), KeepCapped(20))(nlp):
        reference = sentencize(example.reference)
        reference.ents = [ent for ent in reference.ents if kb.contains_entity(ent.kb_id_)]
        words, spaces = zip(*((t.text, bool(t.whitespace_)) for t in reference), strict=True)
        yield Example(sentencize(Doc(nlp.vocab, list(words), list(spaces))), reference)
