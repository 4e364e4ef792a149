"""Pipes with the same entities hold them once, and pipes with different ones keep theirs apart."""

import pytest
import spacy

from spacy_bertentity import add_entities, remove_entities
from spacy_bertentity.readers.entities import read_entries
from tests.helpers import LINKER, catalogue, links
from tests.reranker.helpers import RERANKER

NAMES = {"A": "Acme Tools", "B": "Bolt Works"}
TEXT = "We like Acme Tools and Bolt Works more than Crux Labs or Dyno Mills."
CRUX, DYNO = {"id": "C", "name": "Crux Labs"}, {"id": "D", "name": "Dyno Mills"}
EDITS = {  # each with the ids that it leaves
    "add": (lambda nlp: add_entities(nlp, [CRUX]), "ABC"),
    "rename": (lambda nlp: add_entities(nlp, [CRUX | {"id": "A"}]), "AB"),
    "replace": (lambda nlp: add_entities(nlp, [CRUX], replace=True), "C"),
    "remove": (lambda nlp: remove_entities(nlp, ["A"]), "B"),
}


@pytest.fixture
def nlp(encoder):
    return catalogue(encoder, NAMES)


@pytest.fixture(params=["in memory", "from disk", "from bytes"])
def reopened(request, tmp_path):
    def reopen(nlp):
        if request.param == "from disk":
            nlp.to_disk(tmp_path)
            return spacy.load(tmp_path)
        if request.param == "from bytes":
            return spacy.util.load_model_from_config(nlp.config).from_bytes(nlp.to_bytes())
        return nlp

    return reopen


def shared(nlp):
    """Whether both pipes have one KB, and whether they have one set of forms."""
    linker, reranker = nlp.get_pipe(LINKER), nlp.get_pipe(RERANKER)
    return linker.kb is reranker.kb, linker.matcher.forms is reranker.matcher.forms


def linked_by_each(nlp):
    found = (links(pipe(nlp.make_doc(TEXT))) for _, pipe in nlp.pipeline)
    return ["".join(sorted(by_name.values())) for by_name in found]


def test_the_first_entities_are_shared(nlp):
    assert shared(nlp) == (True, True)
    assert linked_by_each(nlp) == ["AB", "AB"]
    assert shared(nlp) == (True, True)


@pytest.mark.parametrize(("edit", "ids"), EDITS.values(), ids=EDITS)
def test_an_edit_leaves_both_pipes_one_kb_and_one_set_of_forms(nlp, reopened, edit, ids):
    edit(nlp := reopened(nlp))
    assert shared(nlp) == (True, True)
    assert linked_by_each(nlp) == [ids, ids]


@pytest.mark.parametrize(("name", "ids"), [(LINKER, ["BD", "AB"]), (RERANKER, ["AB", "BD"])])
def test_an_edit_of_one_pipe_leaves_the_other_as_it_was(nlp, name, ids):
    nlp.get_pipe(name).add_entries(read_entries([DYNO]))
    nlp.get_pipe(name).remove_ids(["A"])
    assert shared(nlp) == (False, False)
    assert linked_by_each(nlp) == ids


def test_pipes_with_different_kbs_keep_them_apart_through_edits(nlp, reopened):
    nlp.get_pipe(RERANKER).add_entries(read_entries([DYNO]))
    add_entities(nlp := reopened(nlp), [CRUX])
    remove_entities(nlp, ["A"])
    assert shared(nlp) == (False, False)
    assert linked_by_each(nlp) == ["BC", "BCD"]


def test_kbs_that_differ_only_in_a_name_are_not_taken_for_one(nlp, reopened):
    nlp.get_pipe(LINKER).add_entries(read_entries([{"id": "A", "name": NAMES["A"]}]))
    nlp.get_pipe(RERANKER).add_entries(read_entries([DYNO | {"id": "A"}]))
    add_entities(nlp := reopened(nlp), [CRUX])
    named = [links(pipe(nlp.make_doc(TEXT))) for _, pipe in nlp.pipeline]
    both = {"Bolt Works": "B", "Crux Labs": "C"}
    assert named == [both | {"Acme Tools": "A"}, both | {"Dyno Mills": "A"}]
