"""A limit on the pages that are labelled, and the KB that is written out of core."""

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from spacy_bertentity.corpora.wiki.convert import WikiSettings, convert_wiki
from spacy_bertentity.corpora.wiki.dump import RawPage
from spacy_bertentity.corpora.wiki.markup import render
from spacy_bertentity.corpora.wiki.parse import abridged, skim_links
from spacy_bertentity.corpora.wiki.site import Site
from spacy_bertentity.kb import KnowledgeBase
from spacy_bertentity.kb.aliases import AliasTable
from spacy_bertentity.kb.columns import map_table
from spacy_bertentity.kb.entities import EntityList
from spacy_bertentity.kb.spooling import Spool
from tests.helpers import DEMO_WIKI, read_docs


def test_every_page_is_known_although_few_are_labelled(demo_corpus, tmp_path):
    report = convert_wiki([DEMO_WIKI], tmp_path, WikiSettings(max_pages=30))
    assert len(read_docs(tmp_path)) <= 30 < report.pages["skimmed"]
    few, whole = (KnowledgeBase.from_disk(folder / "kb") for folder in (tmp_path, demo_corpus))

    def described(kb):
        return {
            entity.id: entity.description
            for entity in map(kb.entities.__getitem__, range(len(kb.entities)))
        }

    assert described(few) == described(whole)
    assert few.entities.links.sum() >= whole.entities.links.sum()
    held_out = [
        {doc.text for doc in read_docs(corpus / "dev")} for corpus in (tmp_path, demo_corpus)
    ]
    assert set() < held_out[0] <= held_out[1]


def test_the_few_labelled_pages_of_many_batches_share_a_shard(tmp_path, monkeypatch):
    monkeypatch.setattr("spacy_bertentity.corpora.wiki.unpack.BATCH_CHARACTERS", 8000)
    report = convert_wiki([DEMO_WIKI], tmp_path, WikiSettings(max_pages=10))
    assert len(read_docs(tmp_path / "train")) == report.pages["train"] > 5
    assert len(list((tmp_path / "train").iterdir())) <= 2


def test_the_written_tables_are_those_that_would_be_built_in_memory(demo_corpus):
    kb = KnowledgeBase.from_disk(demo_corpus / "kb")
    assert kb.entities.table == EntityList.build(kb.entities.table).table
    assert kb.aliases.table.to_pydict() == AliasTable.build(kb.aliases.table).table.to_pydict()


def test_skimming_finds_the_links_of_prose_and_boxes():
    wikitext = (
        "{{Infobox|port=[[orlo]]}} [[Tug boat|''Tug'']]s<ref>[[Paper]]</ref> [[A &amp; B#Use| x ]]"
        "[[File:A.png|by [[Ida]]]] [[Category:C]] [[de:D]] [[E|{{f}}]] <!-- [[G]] -->"
    )
    assert list(skim_links(wikitext, Site())) == [
        ("Orlo", "orlo", False),
        ("Tug_boat", "Tugs", False),
        ("A_&_B", "x", True),
        ("Ida", "Ida", False),
    ]


@pytest.mark.parametrize("mark", ["{{Disambiguation|geo}}", "__DISAMBIG__"])
def test_an_abridged_page_keeps_its_lead_and_its_mark(mark):
    page = RawPage("Orlo", f"'''Orlo''' may be:\n== Places ==\n* [[Orlo Bay]]\n{mark}")
    article = render(abridged(page), Site())
    assert (article.text, article.is_disambiguation) == ("Orlo may be:", True)


SCHEMA = pa.schema({"n": pa.int64(), "text": pa.large_string(), "rows": pa.large_list(pa.int32())})
ROWS = st.tuples(st.integers(0, 99), st.text(max_size=4), st.lists(st.integers(0, 9), max_size=3))


@given(st.lists(ROWS, max_size=9), st.integers(1, 4))
def test_a_spooled_table_is_the_same_table_in_one_chunk(tmp_path_factory, rows, size):
    table = pa.Table.from_struct_array(pa.array(rows, pa.struct(SCHEMA)))
    spool = Spool(path := tmp_path_factory.mktemp("spool") / "table.arrow")
    spool.add(table.to_batches(size), SCHEMA)
    spool.write()
    assert map_table(path) == table
    assert map_table(path)["text"].num_chunks <= 1
