import random

import pytest

from spacy_bertentity.corpora.notes.markdown import read_markdown


def shown(source, is_in_graph=False):
    """The text, with each anchor as {anchor→address}."""
    note = read_markdown(source, "Note.md", is_in_graph)
    text = note.text
    for start, end, address, _ in reversed(note.references):
        text = f"{text[:start]}{{{text[start:end]}→{address}}}{text[end:]}"
    return text


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("To [[Orlo]] by [[boat]]s.", "To {Orlo→Orlo} by {boats→boat}."),
        ("[[Orlo | the port ]] is", "{the port→Orlo} is"),
        ("[[places/Orlo.md]]", "{Orlo→places/Orlo.md}"),
        ("[[Orlo#History]]", "{Orlo→Orlo#History} > History"),
        ("[[Orlo#^a1b2]] [[#Life]]", "{Orlo→Orlo#^a1b2} {Life→#Life}"),
        ('[[R&D "x"|<b> & [c]]]', '{<b> & [c]→R&D "x"}'),
        ("[[a_b*c]] *and* [[d_e*f]]", "{a_b*c→a_b*c} and {d_e*f→d_e*f}"),
        ("See ![[map.png|200]] ![[Orlo]] ![a map](map.png) it", "See it"),
        ("`[[Orlo]]` and \\[[Orlo]]", "[[Orlo]] and [[Orlo]]"),
        ("A\n```\n[[Orlo]] %%\n```\nB %%\n\n    [[Orlo]]", "A\nB %%"),
        ("A %%[[Orlo]]%% B %% x\n\n[[Orlo]] %% C `%%`", "A B C %%"),
        ("A\n\n%%\nnever closed", "A"),
        ("A <!-- [[Orlo]] --> B", "A B"),
        ("> [!tip]- Go\n> to ==[[Orlo]]== ^a1b2", "Go to {Orlo→Orlo}"),
        ("- [x] [[Orlo]]\n- [ ] b\n\t- [x](y.md)", "{Orlo→Orlo}\nb\n{x→y.md}"),
        ("| a | b |\n|-|-|\n| [[Orlo\\|port]] | c |", "a\nb\n{port→Orlo}\nc"),
        ("Port[^1].\n\n[^1]: In [[Orlo]].", "Port.\nIn {Orlo→Orlo}."),
        ("[a **b**](<Iron Oar.md>) [c][d]\n\n[d]: e", "{a b→Iron%20Oar.md} {c→e}"),
        ("[[1]](https://example.org)", "{[1]→https://example.org}"),
        ('<a href="a.md">A</a><br>b &amp; c', "{A→a.md} b & c"),
        ("#port #north/sea\n# Orlo {#top}\n$$\nx^2\n$$\n$5 or $6", "Orlo\n$5 or $6"),
        ("!!! note\n    In [[Orlo]].\n\n:::tip\nGo.\n:::", "Note\nIn {Orlo→Orlo}.\nGo."),
        ("---\nA rule above\n\n---\nand below", "A rule above\nand below"),
        ("---\r\ntags: a\r\n---\r\nOne\r\nline.\r\n", "One line."),
        ("A List<String> of [[Orlo]]", "A List of {Orlo→Orlo}"),
        ("Its <title> and <script> name [[Orlo]]", "Its <title> and <script> name {Orlo→Orlo}"),
        ("<details>\n<summary>A</summary>\n[[Orlo]]\n</details>", "A\n[[Orlo]]"),
        ("</html>\n\n[[Orlo]]", "{Orlo→Orlo}"),
        ("", ""),
    ],
)
def test_text_and_links(source, expected):
    assert shown(source) == expected


def test_deep_lists_are_read_whole():
    source = "".join(f"{'  ' * depth}- [[N{depth}]]\n" for depth in range(30))
    assert len(read_markdown(source, "Note.md").references) == 30


@pytest.mark.parametrize(
    ("properties", "aliases"),
    [
        ("aliases: [No, 007, 'Orlo, North']", ["No", "007", "Orlo, North"]),
        ("Aliases:\n  - Old Port\n  -\n  - '[[Haven]]'", ["Old Port", "Haven"]),
        ("alias: Old Port, Haven\ndate: {{date}}", ["Old Port", "Haven"]),
        ("aliases:\ntags: [a]", []),
        ("aliases: [/old/address/]", []),
    ],
)
def test_aliases(properties, aliases):
    note = read_markdown(f"---\n{properties}\n---\nText.", "Orlo.md")
    assert (note.aliases, note.text, note.warning) == (aliases, "Text.", "")


def test_broken_front_matter_is_named_and_the_text_is_kept():
    note = read_markdown("---\ntags: a\ntitle: Orlo: a port\n---\nText.", "Orlo.md")
    assert note.text == "Text."
    assert note.warning.startswith("line 3: the front matter is not valid")


@pytest.mark.parametrize(
    ("file", "source", "name", "aliases"),
    [
        ("Orlo.md", "# Overview", "", []),
        ("getting-there.md", "# Getting there\nBy boat.", "Getting there", []),
        ("tides.md", "# Ebb\n# Flow", "", []),
        ("Orlo.md", "---\ntitle: Port Orlo\n---", "Port Orlo", ["Orlo"]),
        ("orlo.md", '+++\ntitle = "Port Orlo"\n+++', "Port Orlo", []),
    ],
)
def test_a_title_names_the_note(file, source, name, aliases):
    note = read_markdown(source, file)
    assert (note.name, note.aliases) == (name, aliases)


def test_the_lead_is_the_first_paragraph_with_a_sentence():
    source = "# Orlo\nup:: [[Ports]]\n\n> A quote.\n\n**Port Orlo** is **very** old.\n\nMore."
    note = read_markdown(source, "Orlo.md")
    assert (note.lead, note.bold_names) == ("Port Orlo is very old.", ["Port Orlo"])
    assert read_markdown("**Note:** it rains.", "Orlo.md").bold_names == []
    assert len(read_markdown("港" * 900, "Orlo.md").lead) == 500


def test_anchors_are_disjoint_and_trimmed_in_any_markup():
    pieces = ["[[", "]]", "[[A]]", "[b](c)", "|", "#", "!", "`", "%%", "**", " ", "\n", "\n\n"]
    pieces += ["- ", "> ", "é", "🙂", "\u200b", "\xa0", "\x01", "<a href=x>", "</a>", "<p>", "["]
    pieces += ["](d)", "<b>", "\\", "==", "^", "<div>"]
    rng = random.Random(0)
    for _ in range(500):
        note = read_markdown("".join(rng.choices(pieces, k=25)), "Note.md")
        reached = 0
        for start, end, *_ in note.references:
            anchor = note.text[start:end]
            assert reached <= start < end <= len(note.text)
            assert anchor == " ".join(anchor.split())
            reached = end
