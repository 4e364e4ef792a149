import pytest

from spacy_bertentity.corpora.notes.convert import convert_notes
from spacy_bertentity.corpora.notes.markdown import read_markdown
from spacy_bertentity.kb import KnowledgeBase
from tests.corpora.notes.test_convert import ONE_LINK, links, named, write
from tests.corpora.notes.test_markdown import shown

BLOCK = "((64a1b2c3-0000-4000-8000-0123456789ab))"
GRAPH = {
    "logseq/config.edn": "{}",
    "logseq/bak/pages/Orlo/2024-01-02.Desktop.md": "- [[Ida]]",
    "logseq/version-files/base/pages/Orlo.md": "- [[Ida]]",
    "pages/Orlo.md": "alias:: Old Port, [[Haven, North]]\ndescription:: A port\n\n- Of [[Ida]].",
    "pages/Ships___Oar.md": "- Out of [[old port]] since [[Jan 2nd, 2024]].",
    "pages/ida_marsh.md": "title:: Ida\n\n- She writes [[C#]] on [her ship]([[ships/oar]]).",
    "pages/C%23.md": "- A language.",
    "journals/2024_01_02.md": "- DONE See the [[Ships/Oar]] in #Orlo today",
}


@pytest.mark.parametrize("lacks", ["", "logseq/config.edn"])
def test_a_graph(tmp_path, lacks):
    graph = write(tmp_path / "in", {path: text for path, text in GRAPH.items() if path != lacks})
    convert_notes(graph, tmp_path / "out", ONE_LINK)
    assert links(tmp_path / "out") == {
        "Orlo": [("Ida", "ida_marsh")],
        "Ships___Oar": [("old port", "Orlo"), ("Jan 2nd, 2024", "2024_01_02")],
        "ida_marsh": [("C#", "C%23"), ("her ship", "Ships___Oar")],
        "C%23": [],
        "2024_01_02": [("Ships/Oar", "Ships___Oar"), ("Orlo", "Orlo")],
    }
    kb = KnowledgeBase.from_disk(tmp_path / "out/kb")
    assert named(kb, "Haven, North") == named(kb, "Old Port") == {"Orlo"}
    assert {entity.id: entity.description for entity in kb.entities}["Orlo"].endswith("A port")


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("- A\n  id:: 1\n  collapsed:: true\n\t\t\t- [[B]]\n\t\t\t  c\n-", "A\n{B→B} c"),
        ("# A\n\t- [[B]]", "A\n{B→B}"),
        ("alias:: [[A]]\ncaptain:: [[Ida]]\nsize:: 3\n\n- B", "{Ida→Ida}\nB"),
        ("description:: Near [[Orlo]]\n- B", "Near {Orlo→Orlo}\nB"),
        ("- TODO [#A] Go\n  SCHEDULED: <2024-01-02 Tue>\n  :LOGBOOK:\n  CLOCK: 1\n  :END:", "Go"),
        (f"- A {BLOCK} [b]({BLOCK}) {{{{embed [[C]]}}}} ^^d^^ {{{{cloze e}}}}", "A b d e"),
        (
            "- In #[[Old Port]], #Orlo. No #1\n- #a #[[b c]]",
            "In {Old Port→Old Port}, {Orlo→Orlo}. No #1",
        ),
        ("- ```\n  - [[A]]\n  a:: [[B]]\n  ```\n- `#c` `d:: e`", "#c d:: e"),
        ("- ```\n  never closed\n- [[A]]", "{A→A}"),
        ("- #+BEGIN_QUERY\n  [[A]]\n  #+END_QUERY\n- #+BEGIN_TIP\n  B\n  #+END_TIP", "B"),
        ("- | a |\n  |-|\n  | [[b/c]] |", "a\n{b/c→b/c}"),
        ("- ![a](a.png){:height 1, :width 2} [[boat]]s", "{boats→boat}"),
    ],
)
def test_text_and_links(source, expected):
    assert shown(source, is_in_graph=True) == expected


@pytest.mark.parametrize(
    "source",
    [
        "Title:: Orlo\r\nalias:: #Haven\r\ntype:: [[City]]\r\n\r\n- A port.",
        "- title:: Orlo\n  alias:: Haven\n  type:: City\n- A port.\n  alias:: Dock",
        "---\ntitle: Orlo\n---\nalias:: [[Haven]]\ntype:: City\n- A port.",
    ],
)
def test_only_the_first_block_has_the_pages_properties(source):
    note = read_markdown(source, "a.md")
    assert (note.name, note.aliases, note.type, note.lead) == ("Orlo", ["Haven"], "City", "A port.")


@pytest.mark.parametrize(
    ("stem", "name"),
    [("2024_03_11", "Mar 11th, 2024"), ("2024_13_01", ""), ("a___b%3F", "a/b?"), ("100%", "")],
)
def test_a_files_name_is_decoded(stem, name):
    assert read_markdown("- A", f"{stem}.md", is_in_graph=True).name == name
