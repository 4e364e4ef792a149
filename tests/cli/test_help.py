from importlib.metadata import version

import pytest
from typer.main import get_command

from spacy_bertentity.cli import app


def commands(command, *words):
    yield words
    for name, subcommand in getattr(command, "commands", {}).items():
        yield from commands(subcommand, *words, name)


@pytest.mark.parametrize("words", [*commands(get_command(app))], ids=" ".join)
def test_h_is_short_for_help(bertentity, capsys, words):
    assert bertentity(*words, "--help") == 0
    expected = capsys.readouterr().out
    assert bertentity(*words, "-h") == 0
    assert "Usage" in expected
    assert "<bool>" not in expected
    assert capsys.readouterr().out == expected


def test_h_is_not_taken_for_an_override(bertentity, capsys):
    assert bertentity("train", "absent.cfg", "--paths.corpus", "absent", "-h") == 0
    assert "Usage" in capsys.readouterr().out


def test_a_help_text_is_wrapped_to_the_terminal_and_not_as_its_source(bertentity, capsys):
    assert bertentity("tune", "-h") == 0
    lines = [line.strip() for line in capsys.readouterr().out.splitlines()]
    start = next(n for n, line in enumerate(lines) if line.startswith("One threshold"))
    paragraph = lines[start : lines.index("", start)]
    assert len(paragraph) > 1
    assert min(map(len, paragraph[:-1])) > max(map(len, paragraph)) - len(" nil_threshold, ")


def test_the_version_is_printed(bertentity, capsys):
    assert bertentity("--version") == 0
    assert capsys.readouterr().out == f"bertentity {version('spacy-bertentity')}\n"


def test_every_command_is_listed_under_a_task(bertentity, capsys):
    assert bertentity("--help") == 0
    text = capsys.readouterr().out
    assert "Link to a catalogue" in text
    assert "─ Commands " not in text
