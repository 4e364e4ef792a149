"""An annotated id that is a slip for a listed one is refused, and any other is not."""

import pytest

from spacy_bertentity.errors import InputError
from spacy_bertentity.training.annotations import refuse_mistyped_ids


@pytest.mark.parametrize(
    "pair",
    [
        ("q42", "Q42"),
        (" Q42\t", "Q42"),
        ("7", "007"),
        ("0", "000"),
        ("D3920", "D003920"),
        ("MESH:D003920", "D003920"),
        ("mesh:d3920 ", "D003920"),
        ("hp:1945", "HP:0001945"),
        ("ICD9:42", "ICD9:042"),
        ("HGNC:HGNC:5", "HGNC:5"),
        ("http://www.wikidata.org/entity/Q42", "Q42"),
    ],
)
def test_a_slip_is_refused_with_both_ids(pair):
    for typed, meant in pair, pair[::-1]:
        with pytest.raises(InputError) as error:
            refuse_mistyped_ids(["A", typed, "new"], ["A", meant])
        assert f"{typed!r} is not in the KB, but {meant!r} is. Write" in str(error.value)
        refuse_mistyped_ids(pair, pair)


@pytest.mark.parametrize(
    "pair",
    [
        ("GO:0001945", "HP:0001945"),
        ("Q402", "Q42"),
        ("10", "100"),
        ("E11.01", "E11.1"),
        ("Mission:_Impossible", "Impossible"),
        ("Mission: Impossible", "Impossible"),
        ("12:30", "30"),
    ],
)
def test_another_entitys_id_is_let_through(pair):
    for annotated, listed in pair, pair[::-1]:
        assert refuse_mistyped_ids([annotated, "NIL"], [listed, "Nil", ""]) is None


def test_further_slips_are_counted():
    with pytest.raises(InputError, match=r"'1' .* '01' is\. 2 more"):
        refuse_mistyped_ids("3321", ["01", "02", "03"])
