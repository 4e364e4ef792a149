import pytest
import spacy
from spacy.tokens import Span

from spacy_bertentity import add_entities
from spacy_bertentity.gold import gold_mentions
from tests.helpers import make_nlp, results
from tests.reranker.helpers import add_reranker, make_reranker

NAMES = {"bank": "Bank of New York", "city": "New York", "york": "York"}
NAMES["minster"] = "York Minster"


@pytest.mark.parametrize("key", ["links", "sc"])
@pytest.mark.parametrize("pipes", ["linker", "reranker", "both"])
def test_nested_spans_are_linked_in_their_group(encoder, key, pipes):
    if pipes == "reranker":
        nlp = make_reranker(encoder, entities=None, pipe={"spans_key": key})
    else:
        nlp = make_nlp(encoder, pipe={"spans_key": key, "detect": False})
    if pipes == "both":
        add_reranker(nlp, encoder, entities=None, pipe={"margin": 1.0})
    add_entities(nlp, [{"id": id_, "name": name} for id_, name in NAMES.items()])
    doc = nlp.make_doc("Bank of New York and York Minster")
    doc.spans[key] = [doc[0:4], Span(doc, 2, 4, "GPE"), doc[5:7]]
    doc.ents = [Span(doc, 5, 6, "LOC")]
    first = results(nlp(doc))
    assert [span.kb_id_ for span in doc.spans[key]][:3] == ["bank", "city", "minster"]
    assert (doc.spans[key][1].label_, doc.spans[key][1]._.link_name) == ("GPE", "New York")
    assert [(ent.label_, ent.kb_id_) for ent in doc.ents] == [("ENTITY", "bank"), ("LOC", "york")]
    assert results(nlp(doc)) == first


def test_gold_links_may_be_in_any_group():
    doc = spacy.blank("en")("Bank of New York")
    doc.ents = [Span(doc, 0, 4, "ORG")]
    doc.spans["sc"] = [Span(doc, 0, 4, "ORG", kb_id="bank"), Span(doc, 2, 4, "GPE", kb_id="city")]
    doc.spans["sentences"] = [doc[:2]]
    assert [span.kb_id_ for span in gold_mentions(doc)] == ["bank", "city"]
