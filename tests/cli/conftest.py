import sys

import pytest

from spacy_bertentity import add_entities
from spacy_bertentity.cli import main
from spacy_bertentity.cli.project import init
from tests.helpers import copy_of
from tests.reranker.helpers import add_reranker


@pytest.fixture
def project(tmp_path):
    folder = tmp_path / "my project"
    init(folder)
    return folder


@pytest.fixture
def bertentity(monkeypatch):
    """Runs a command, and returns 0 or its error message."""

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["bertentity", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code

    return run


@pytest.fixture(scope="session")
def saved(trained_with, encoder, tmp_path_factory):
    """Both components, with an entity whose every field would be markup if it were let."""
    nlp, folder = (
        add_reranker(copy_of(trained_with("gated")), encoder),
        tmp_path_factory.mktemp("nlp"),
    )
    nasty = dict.fromkeys(("id", "name", "type"), '<script>"{x}[red]\x1b[2J')
    add_entities(
        nlp,
        [
            nasty | {"aliases": ["Zyx"], "url": "javascript:alert(1)"},
            {"id": "007", "name": "Blue Kettle", "url": 'https://example.com/?a="b'},
        ],
    )
    nlp.to_disk(folder)
    return folder
