"""All that a pipeline says about some texts. The releases run this too, so it needs only spaCy."""

import re
from collections import defaultdict

import spacy
from spacy.tokens import Span

TOLERANCE = 1e-4
# The releases' reranker may join detected pieces into the very span of a given mention, whose
# record they then overwrite. That is no right answer, so such a doc's is not held against a fix.
_CLASH = "two links share a place"
_RANKINGS = ("link_candidates", "link_first_stage")
_EXTENSIONS = ("link_score", "link_given", "link_name", "link_url", *_RANKINGS)


def make_doc(nlp, marked, given):
    """With `given`, what the text has in brackets is in `doc.ents`."""
    doc = nlp.make_doc(re.sub(r"[][]", "", marked))
    if given:
        found = enumerate(re.finditer(r"\[.*?]", marked))
        ranges = [(match.start() - 2 * n, match.end() - 2 * n - 2) for n, match in found]
        doc.ents = [doc.char_span(*edges, "GIVEN", alignment_mode="expand") for edges in ranges]
    return doc


def describe(doc):
    """Its entities and its links, by their place and text."""
    groups = {"ents": doc.ents, "links": doc.spans.get("links", ())}
    places = [(span.start, span.end) for span in groups["links"]]
    if len(set(places)) < len(places):
        return _CLASH
    return {
        name: {f"{s.start_char}:{s.end_char} {s.text}": _describe_span(s) for s in spans}
        for name, spans in groups.items()
    }


def answers_of(nlp, texts, apart=True):
    """With `apart`, of each pipe alone too, as the reranker hides the linker's scores."""
    ways = [nlp.pipe_names]
    if apart and len(nlp.pipe_names) > 1:
        ways += [[name] for name in nlp.pipe_names]
    answers = defaultdict(dict)
    for names in ways:
        with nlp.select_pipes(enable=names):
            for given in (False, True) if "bert_entity_linker" in names else (True,):
                docs = nlp.pipe(make_doc(nlp, text, given) for text in texts)
                way = f"{' + '.join(names)}, {'given' if given else 'detected'}"
                for text, doc in zip(texts, docs, strict=True):
                    answers[way][text] = describe(doc)
    return dict(answers)


def examples_of(corpus):
    """The texts and links that each registered reader takes from a corpus."""
    keep = {"@misc": "spacy_bertentity.keep_capped.v1"}
    readers = {
        "Fragments": {"path": f"{corpus}/train", "kb": f"{corpus}/kb", "keep": keep, "length": 24},
        "Pages": {"path": f"{corpus}/test"},
        "Mentions": {"path": f"{corpus}/dev"},
    }
    nlp, examples = spacy.blank("en"), {}
    for name, settings in readers.items():
        config = {"reader": {"@readers": f"spacy_bertentity.{name}.v1", **settings}}
        docs = [example.reference for example in spacy.registry.resolve(config)["reader"](nlp)]
        examples[name] = [[doc.text, [[e.text, e.kb_id_] for e in doc.ents]] for doc in docs]
    return examples


def differences(stored, found, place=""):
    """Every place where two descriptions disagree. `found` may have newer extensions."""
    if isinstance(stored, dict) and isinstance(found, dict):
        extra = [key for key in found if key not in stored and key not in _EXTENSIONS]
        yield from (f"{place} / {key}: is new" for key in extra)
        for key, value in stored.items():
            if key not in found:
                yield f"{place} / {key}: is missing"
            else:
                compare = _ranking_differences if key in _RANKINGS else differences
                yield from compare(value, found[key], f"{place} / {key}")
    elif isinstance(stored, float) and isinstance(found, float):
        if not abs(stored - found) <= TOLERANCE:
            yield f"{place}: {found} was {stored}"
    elif stored not in (found, _CLASH):
        yield f"{place}: {found!r} was {stored!r}"


def _ranking_differences(stored, found, place):
    """Candidates that tie may change places, also with one just past the end of the list."""
    scores = [dict(enumerate(score for _, score in ranking)) for ranking in (stored, found)]
    yield from differences(*scores, f"{place} / rank")
    if stored and found:
        before, now = dict(stored), dict(found)
        for kb_id in before | now:
            pair = before.get(kb_id, stored[-1][1]), now.get(kb_id, found[-1][1])
            yield from differences(*pair, f"{place} / {kb_id}")


def _describe_span(span):
    extensions = {name: span._.get(name) for name in _EXTENSIONS if Span.has_extension(name)}
    for name in extensions.keys() & _RANKINGS:
        extensions[name] = [[kb_id, round(score, 6)] for kb_id, score in extensions[name]]
    extensions["link_score"] = round(extensions["link_score"], 6)
    return {"label": span.label_, "id": span.kb_id_, **extensions}
