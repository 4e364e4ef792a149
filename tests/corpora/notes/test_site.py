import pytest

from spacy_bertentity.corpora.notes.convert import convert_notes
from spacy_bertentity.corpora.notes.html import read_html
from spacy_bertentity.corpora.notes.site import HtmlSite
from spacy_bertentity.kb import KnowledgeBase
from tests.corpora.notes.test_convert import ONE_LINK, links, write

NOINDEX = '<meta name="Robots" content="NOINDEX, follow">'
CHAPTERS = {
    "orlo": '<h1>Orlo</h1><p>An old port that lies near <a href="tessel.html">Tessel</a>.',
    "tessel": '<h1>Tessel</h1><p>A town above <a href="index.html">Orlo</a>, on a hill.',
    "oar": '<p>A ship, with <a href="print.html">Plans</a>, of <a href="old.html">Orlo</a>.',
    "code": "<pre>tide()</pre>",
}


def page(title, content, head=""):
    return f"<title>{title} - North - A Guide</title>{head}<h1>North</h1><main>{content}</main>"


def book(print_head, head):
    pages = {f"{name}.html": page(name.title(), text, head) for name, text in CHAPTERS.items()}
    contents = "".join(f'<li><a href="{path}">Chapter</a>' for path in [*pages, "index.html"])
    return pages | {
        "index.html": pages["orlo.html"],
        "print.html": page("Print", "".join(CHAPTERS.values()), print_head),
        "toc.html": print_head + contents,
        "old.html": f'{NOINDEX}<meta http-equiv="refresh" content="0; url=index.html">',
    }


@pytest.mark.parametrize(
    ("print_head", "head", "left_out"),
    [
        (NOINDEX, "", {"marked noindex": 2}),
        ("", "", {"made of other pages": 1}),
        (NOINDEX, NOINDEX, {"made of other pages": 1}),
    ],
    ids=["marked", "unmarked", "all marked"],
)
def test_each_text_of_a_book_is_read_once(tmp_path, print_head, head, left_out):
    site = write(tmp_path / "in", book(print_head, head))
    report = convert_notes(site, tmp_path / "out", ONE_LINK)
    assert links(tmp_path / "out") == {
        "orlo": [("Tessel", "tessel")],
        "tessel": [("Orlo", "orlo")],
        "oar": [("Orlo", "orlo")],
    }
    assert report.unread_pages == left_out | {"copies of other pages": 1}
    assert report.dropped_links["to a page that is left out"] == 1
    kb = KnowledgeBase.from_disk(tmp_path / "out/kb")
    names = {entity.id: entity.name for entity in kb.entities}
    assert names["oar"] == "Oar"
    assert not {"print", "index"} & set(names)


def site_of(pages):
    site, notes = HtmlSite(), {f"{n}.html": read_html(source) for n, source in enumerate(pages)}
    for path, note in notes.items():
        site.add(path, note)
    return site, notes.items()


@pytest.mark.parametrize(
    "template",
    [
        "<title>{} - North - A Guide</title>",
        "<title>North | {}</title>",
        "<title>North: {}</title>",
        "<title>{} (North: a guide)</title>",
        "<title>{} :: North</title><h1>North</h1>",
        "<title>{}</title><h1>The North</h1>",
        "<title>North</title><h1>2.1. {}</h1>",
    ],
)
def test_no_page_is_named_after_the_site(template):
    names = ["Orlo", "Tessel", "Iron Oar"]
    site, notes = site_of(map(template.format, names))
    assert [site.name(*note)[0] for note in notes] == names


def test_names_of_pages_that_share_no_title():
    site, notes = site_of(["<title>Orlo - North — Site</title>", "<h1>tides — Ebb and flow</h1>"])
    assert [site.name(*note) for note in notes] == [
        ("Orlo - North", []),
        ("tides — Ebb and flow", ["tides"]),
    ]


def test_pages_that_share_paragraphs_are_kept():
    shared = "<p>This page is yet to be written.<p>Ask the harbour master for more."
    site, notes = site_of(
        [shared, f"{shared}<p>Orlo is a port in the north.", f"<h1>A</h1>{shared}"]
    )
    assert [site.why_left_out(*note) for note in notes] == [""] * 3
    assert all(site.original(path, note) == path for path, note in notes)
