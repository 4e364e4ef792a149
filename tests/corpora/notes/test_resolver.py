import pytest

from spacy_bertentity.corpora.notes.files import note_ids
from spacy_bertentity.corpora.notes.resolver import Resolver

VAULT = {
    "Home.md": [],
    "Orlo.md": ["Old Port", "Haven", "Iron Oar"],
    "ships/Orlo.md": ["Haven"],
    "ships/Iron Oar.md": [],
    "ships/README.md": [],
    "ships/old/Mercury.md": [],
    "gods/Mercury.md": [],
    "Zu\u0308rn.md": [],
    "Node.js.md": [],
    "Tide-Table.md": [],
    "AIR.md": [],
    "Air.md": [],
}
SITE = ["index.html", "orlo/index.html", "ships/oar.html", "ships/iron oar.htm"]


def resolved(resolver, *link):
    destination = resolver.resolve(*link)
    return destination.dropped or destination.id + "#" * destination.is_section


@pytest.fixture
def vault():
    resolver = Resolver(list(VAULT))
    for path, aliases in VAULT.items():
        resolver.add(path, aliases, [])
    return resolver


def test_ids_are_names_unless_shared():
    paths = ["a/Oar.md", "a/Orlo.md", "Orlo.md", "b/index.html", "c.html", "c/index.html"]
    ids = ["Oar", "a/Orlo", "Orlo", "b", "c.html", "c/index.html"]
    assert list(note_ids(paths).values()) == ids


@pytest.mark.parametrize(
    ("source", "target", "expected"),
    [
        ("Home.md", "iron oar", "Iron Oar"),
        ("Home.md", "Iron Oar.md#Crew", "Iron Oar#"),
        ("ships/Iron Oar.md", "Orlo", "Orlo"),
        ("ships/Iron Oar.md", "./Orlo", "ships/Orlo"),
        ("ships/Iron Oar.md", "Mercury", "ships/old/Mercury"),
        ("Home.md", "Mercury", "gods/Mercury"),
        ("Home.md", "old/mercury", "ships/old/Mercury"),
        ("Home.md", "Zürn", "Zürn"),
        ("Home.md", "Node.js", "Node.js"),
        ("Home.md", "Tide Table", "Tide-Table"),
        ("Home.md", "AIR", "AIR"),
        ("Home.md", "Air", "Air"),
        ("Home.md", "old port", "Orlo"),
        ("Home.md", "Haven", "to an alias of several notes"),
        ("Home.md", "#Top", "to a section of the same page"),
        ("Home.md", "map.PNG", "to a file that is no note"),
        ("Home.md", "Vue.js", "Vue.js"),
        ("Home.md", "inns/Orlo", "/inns/Orlo"),
    ],
)
def test_wikilinks(vault, source, target, expected):
    assert resolved(vault, source, target, True) == expected


@pytest.mark.parametrize(
    ("source", "url", "expected"),
    [
        ("ships/Iron Oar.md", "Orlo.md", "ships/Orlo"),
        ("ships/Iron Oar.md", "../Orlo", "Orlo"),
        ("Home.md", "ships/Iron%20Oar.html?a=b#crew", "Iron Oar#"),
        ("Home.md", "Iron%20Oar.md", "Iron Oar"),
        ("Home.md", "ships%5COrlo.md", "ships/Orlo"),
        ("Home.md", "ships/", "README"),
        ("Home.md", "../Orlo.md", "/../Orlo.md"),
        ("Home.md", "https://example.org/Orlo.md", "to another site"),
        ("Home.md", "run.py", "to a file that is no note"),
    ],
)
def test_markdpage_links(vault, source, url, expected):
    assert resolved(vault, source, url) == expected


def test_a_missing_note_has_one_id(vault):
    assert {vault.resolve("Home.md", name, True).id for name in ("Tessel", "tessel")} == {"Tessel"}


@pytest.mark.parametrize("root", ["/", "/docs/v2/"])
def test_links_from_a_sites_root(root):
    urls = [root, f"{root}orlo/", f"{root}orlo", f"{root}ships/oar", f"{root}ships/iron%20oar.htm"]
    resolver = Resolver(SITE)
    resolver.add("index.html", [], [*urls, "/blog/orlo/"])
    ids = [resolved(resolver, "ships/oar.html", url) for url in [*urls, "/blog/orlo/"]]
    assert ids == ["index", "orlo", "orlo", "oar", "iron oar", "/blog/orlo"]
