import pytest

from spacy_bertentity.readers.entities import read_entries


@pytest.fixture
def write(tmp_path):
    def write(name, content):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return write


@pytest.fixture
def read(write):
    """Each id's name, description and aliases, from a file with this name and content."""

    def read(name, content, lang="en"):
        entries = read_entries(write(name, content), lang=lang)
        return {e.entity.id: (e.entity.name, e.entity.description, [*e.aliases]) for e in entries}

    return read
