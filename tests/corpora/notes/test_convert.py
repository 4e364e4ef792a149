import shutil

import pytest

from spacy_bertentity import gold
from spacy_bertentity.corpora.notes import files, parse
from spacy_bertentity.corpora.notes.convert import convert_notes, is_notes
from spacy_bertentity.corpora.notes.parse import MAX_NOTE_BYTES
from spacy_bertentity.corpora.shards import read_manifest
from spacy_bertentity.corpora.wiki.convert import WikiSettings
from spacy_bertentity.errors import InputError
from spacy_bertentity.kb import KnowledgeBase
from tests.helpers import DEMO_WIKI, read_docs

VAULT = {
    "people/Ida Marsh.md": "Ida left [[old port|Orlo]] on the [[ships/Orlo]] for [[Nowhere]].",
    "Orlo.md": "---\naliases: [Old Port, Haven, Ida Marsh]\n---\nA port. See [[ida marsh|Ida]].",
    "ships/Orlo.md": "---\naliases: Haven\n---\nBy [[Orlo#Docks|The Docks]] at [[Orlo#Map]].",
    "Empty.md": "",
    ".trash/Old.md": "[[Orlo]]",
    "Map.excalidraw.md": "[[Orlo]]",
}
CONCEPTS = {
    "entropy.md": "It grows with [[heat]], said [[Clausius]].",
    "heat.md": "It raises [[entropy]], said [[Clausius]].",
    "Clausius.md": "He wrote on [[heat]], [[entropy]], and [[work]].",
    "work.md": "It is not [[heat]].",
}
ONE_LINK = WikiSettings(min_links=1)


def write(folder, notes):
    for path, text in notes.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(text, "utf-8")
    return folder


def links(corpus):
    return {
        doc.user_data[gold.PAGE_ID]: [(ent.text, ent.kb_id_) for ent in doc.ents]
        for doc in read_docs(corpus)
    }


def named(kb, name):
    return set(kb.entities.values("id", list(kb.aliases.lookup(name).named)))


def test_a_vault(tmp_path):
    report = convert_notes(write(tmp_path / "in", VAULT), tmp_path / "out", ONE_LINK)
    assert links(tmp_path / "out") == {
        "Orlo": [("Ida", "Ida Marsh")],
        "Ida Marsh": [("Orlo", "Orlo"), ("Orlo", "ships/Orlo")],
        "ships/Orlo": [("Orlo", "Orlo")],
    }
    assert report.pages == {"train": 3, "without text": 1}
    assert (report.dropped_links["to a missing page"], sum(report.dropped_links.values())) == (1, 2)
    kb = KnowledgeBase.from_disk(tmp_path / "out/kb")
    assert named(kb, "Old Port") == {"Orlo"}
    assert named(kb, "Orlo") == named(kb, "Haven") == {"Orlo", "ships/Orlo"}
    assert named(kb, "Ida Marsh") == {"Ida Marsh", "Orlo"}
    assert not kb.aliases.lookup("The Docks").ranked()


def test_a_site(tmp_path):
    site = {
        "index.html": '<html lang="de-AT"><p>Nach <a href="alt.html">Orlo</a>.',
        "alt.html": '<meta http-equiv="refresh" content="0; url=/orlo/">',
        "orlo/index.html": '<nav><a href="..">Start</a></nav><h1>Hafen Orlo</h1><p>Alt.',
    }
    convert_notes(write(tmp_path / "in", site), tmp_path / "out", ONE_LINK)
    assert links(tmp_path / "out") == {"index": [("Orlo", "orlo")], "orlo": []}
    assert read_manifest(tmp_path / "out")["lang"] == "de"
    assert named(KnowledgeBase.from_disk(tmp_path / "out/kb"), "Hafen Orlo") == {"orlo"}


def test_an_interrupted_run_goes_on_and_an_edit_is_noticed(tmp_path, monkeypatch):
    vault, read, read_note = write(tmp_path / "in", VAULT), [], parse.read_note

    def interrupted(file):
        read.append(file.name)
        if len(read) == 3:
            raise KeyboardInterrupt
        return read_note(file)

    convert_notes(vault, tmp_path / "whole", ONE_LINK)
    monkeypatch.setattr(parse, "BATCH_BYTES", 1)
    monkeypatch.setattr(parse, "read_note", interrupted)
    with pytest.raises(KeyboardInterrupt):
        convert_notes(vault, tmp_path / "out", ONE_LINK)
    for _ in range(2):
        convert_notes(vault, tmp_path / "out", ONE_LINK)
    assert read == ["Empty.md", "Orlo.md", "Ida Marsh.md", "Ida Marsh.md", "Orlo.md"]
    assert links(tmp_path / "out") == links(tmp_path / "whole")
    (vault / "people").rename(vault / "folk")
    convert_notes(vault, tmp_path / "out", ONE_LINK)
    assert len(read) == 9


def test_a_vault_of_concepts_links_them_or_is_told_how_to(tmp_path, caplog):
    vault = write(tmp_path / "in", CONCEPTS)
    assert convert_notes(vault, tmp_path / "auto").vocabulary_size == 3
    assert (
        convert_notes(vault, tmp_path / "out", WikiSettings(entities="named")).vocabulary_size == 1
    )
    assert "Try --entities all --min-links 1." in caplog.text
    assert convert_notes(vault, tmp_path / "out", WikiSettings(1, entities="all")).coverage == [
        (4, 1.0)
    ]


def test_folders_that_cannot_be_used(tmp_path, monkeypatch):
    with pytest.raises(InputError, match="does not exist"):
        convert_notes(tmp_path / "in", tmp_path / "out")
    with pytest.raises(InputError, match="has no notes"):
        convert_notes(write(tmp_path / "in", {"a.txt": ""}), tmp_path / "out")
    monkeypatch.setattr(files, "MAX_NOTES", 2)
    with pytest.raises(InputError, match="more than 2 notes"):
        convert_notes(write(tmp_path / "in", VAULT), tmp_path / "out")


def test_a_note_that_cannot_be_read_is_named_and_can_be_linked(tmp_path):
    vault = write(tmp_path / "in", {"Z\udcfcrn.md": "See [[Orlo]]."})
    write(vault, {"Orlo.md": "a" * (MAX_NOTE_BYTES + 1)})
    report = convert_notes(vault, tmp_path / "out", ONE_LINK)
    assert report.skipped_pages == ['"Orlo.md": it is larger than 10,000,000 bytes']
    assert links(tmp_path / "out") == {"Z\ufffdrn": [("Orlo", "Orlo")]}


@pytest.mark.parametrize("name", ["Orlo.md", "Orlo.html"])
def test_a_note_in_another_encoding_stops_the_run_unless_it_is_windows_1252(tmp_path, name, caplog):
    vault = write(tmp_path / "in", {"Ida.md": "See [[Orlo]]."})
    (vault / name).write_bytes("A port\nСанкт-Петербург".encode("cp1251"))
    with pytest.raises(InputError, match=f"{name}, line 2: the text is not UTF-8"):
        convert_notes(vault, tmp_path / "out", ONE_LINK)
    (vault / name).write_bytes("A port\nnear Zürn.".encode("cp1252"))
    assert not convert_notes(vault, tmp_path / "out", ONE_LINK).skipped_pages
    [warning] = [message for message in caplog.messages if "Windows-1252" in message]
    assert warning.startswith(f"{name}, line 2: ")
    assert "Zürn" in KnowledgeBase.from_disk(tmp_path / "out/kb").entities[0].description


def test_symbolic_links_are_followed_once(tmp_path):
    write(tmp_path, {"in/b/A.md": "", "other/C.md": ""})
    for name, target in {"a": "in/b", "c": "other", "d": "other", "up": "."}.items():
        (tmp_path / "in" / name).symlink_to(tmp_path / target)
    assert [file.path for file in files.find_notes(tmp_path / "in")] == ["b/A.md", "c/C.md"]


def test_notes_are_told_from_dumps(tmp_path):
    assert is_notes(write(tmp_path / "site", {"a.html": "", "b.html": "", "sitemap.xml": "<a/>"}))
    assert not is_notes(write(tmp_path / "broken", {"README.md": "", "wiki.xml": "<med"}))
    shutil.copy(DEMO_WIKI, write(tmp_path / "dumps", {"README.md": "", "index.html": ""}))
    assert not is_notes(tmp_path / "dumps")
    assert not is_notes(DEMO_WIKI)
