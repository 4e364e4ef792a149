"""Words that were labelled NIL."""

import pytest
from spacy.tokens import Doc
from spacy.vocab import Vocab

from spacy_bertentity import add_entities
from spacy_bertentity.kb import NIL
from spacy_bertentity.mentions import Mention
from spacy_bertentity.rejections import Rejections
from tests.helpers import LINKER, catalogue


class DocWithoutText(Doc):
    @property
    def text(self):
        pytest.fail("Joining the whole text for each mention takes quadratic time.")


def test_a_name_within_a_token_is_rejected_by_its_own_words(encoder):
    kb = catalogue(encoder, {"T": "Tesla"}, reranker=False).get_pipe(LINKER).kb
    doc = DocWithoutText(Vocab(), ["We", "like", "@Tesla!"])
    mention = Mention(2, 3, "ORG", False, [("T", 0.9)], characters=(9, 14))
    for label, best in ("Tesla", NIL), ("Bolt", "T"):
        assert Rejections().with_links([(label, NIL)]).applied(doc, mention, kb).best == best


def test_an_edit_that_fails_lifts_no_label(encoder, monkeypatch):
    nlp = catalogue(encoder, {"T": "Tesla"}, reranker=False)
    linker = nlp.get_pipe(LINKER)
    linker.rejections = labelled = Rejections().with_links([("Bolt", NIL)])
    monkeypatch.setattr(type(linker), "_prepare", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        add_entities(nlp, [{"id": "B", "name": "Bolt"}])
    assert linker.rejections is labelled
