import pytest

from spacy_bertentity.corpora.notes import parse
from spacy_bertentity.corpora.notes.html import read_html
from spacy_bertentity.corpora.notes.parse import read_note

CONTENT = """<h1>2.1. Orlo<a class="headerlink" href="#orlo">¶</a></h1>
<div class="toc"><a href="#a">Contents</a></div><script>var a</script><pre>code</pre>
<p>A port
   near <a href="tessel.html"> <em>Old</em> Tessel </a>.<span hidden>No.</span></p>"""
MENU = '<p><a href="index.html">Home</a></p>'


@pytest.mark.parametrize(
    "body",
    [
        f"<div>{MENU}</div><main>{CONTENT}<nav>{MENU}</nav></main>",
        f'<div>{MENU}</div><div role="main">{CONTENT}</div>',
        f'<div>{MENU}</div><div id="content">{CONTENT}</div>',
        f"<div>{MENU}</div><article><header>{CONTENT}</header></article>",
        f'<header><h1>Site</h1></header><div id="sidebar">{MENU}</div>{CONTENT}<footer>c</footer>',
    ],
)
def test_only_the_main_content_is_read(body):
    note = read_html(f"<!doctype html><title>Orlo | Site</title><body>{body}")
    assert (note.name, note.text) == ("2.1. Orlo", "2.1. Orlo\nA port near Old Tessel .")
    assert [(note.text[a:b], url) for a, b, url, _ in note.references] == [
        ("Old Tessel", "tessel.html")
    ]


@pytest.mark.parametrize("tag", ["main", "div role='main'", "div id='content'"])
def test_a_page_of_code_gets_nothing_from_around_it(tag):
    note = read_html(f"<h1>Site</h1><p>Press S to search.</p><{tag}><pre>code</pre>")
    assert (note.name, note.text) == ("", "")


def test_a_page_of_bare_links_has_no_text():
    links = "".join(f'<li>{n}. <a href="{n}.html">Port Orlo</a>' for n in range(5))
    menu = read_html(f"<h1>Ports</h1>{links}")
    assert (menu.name, menu.text, menu.references) == ("Ports", "", [])
    assert len(read_html(links.replace("</a>", "</a> is old.")).references) == 5


def test_all_of_several_articles_are_read():
    assert read_html("<article><p>A</p></article><article><p>B</p></article>").text == "A\nB"


def test_a_base_moves_relative_links():
    note = read_html('<base href="../"><a href="a.html">A</a> <a href="/b.html">B</a>')
    assert [reference.address for reference in note.references] == ["../a.html", "/b.html"]


@pytest.mark.parametrize(
    ("content", "address"),
    [("0; url=../a/", "../a/"), ("0;URL='a.html#b'", "a.html#b"), ("30", "")],
)
def test_redirects(content, address):
    assert read_html(f'<meta http-equiv="Refresh" content="{content}">').redirect == address


@pytest.mark.parametrize(
    ("head", "encoding"),
    [
        ("", "utf-8"),
        ("", "utf-16"),
        ('<meta charset="ISO-8859-1">', "cp1252"),
        ('<?xml version="1.0" encoding="iso-8859-15"?>', "iso-8859-15"),
    ],
)
def test_the_declared_encoding_is_used(tmp_path, head, encoding):
    (tmp_path / "a.html").write_bytes(f"{head}<p>Zürn €</p>".encode(encoding))
    assert read_note(tmp_path / "a.html").text == "Zürn €"


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"<div>" * 300 + b"text", "its HTML cannot be parsed"),
        (b"a" * 2001, "it is larger than 2,000 bytes"),
    ],
    ids=["depth", "size"],
)
def test_a_page_that_cannot_be_read_says_why(tmp_path, monkeypatch, data, cause):
    monkeypatch.setattr(parse, "MAX_NOTE_BYTES", 2000)
    (tmp_path / "a.html").write_bytes(data)
    assert read_note(tmp_path / "a.html").skipped.startswith(cause)
