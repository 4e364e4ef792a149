"""Who may read the file that `link` replaces, and its partial output."""

import os
from stat import S_IMODE

import pytest

from spacy_bertentity.pipeline.linking.journal import journalled
from tests.helpers import write_jsonl


def mode_of(path):
    return S_IMODE(path.stat().st_mode)


@pytest.mark.parametrize("mode", [0o600, 0o400, 0o664], ids=oct)
def test_linking_in_place_keeps_the_mode(bertentity, saved, tmp_path, mode):
    path = write_jsonl(tmp_path / "texts.jsonl", [{"text": "Oslo is cold."}])
    path.chmod(mode)
    assert bertentity("link", saved, path, "-o", path) == 0
    assert "ents" in path.read_text()
    assert mode_of(path) == mode


def test_a_partial_output_is_as_private_as_the_file_even_when_resumed(tmp_path):
    path = tmp_path / "out"
    path.touch()
    for mode in (0o640, 0o600):
        path.chmod(mode)
        with pytest.raises(KeyboardInterrupt), journalled(path) as journal:
            assert {mode_of(file) for file in tmp_path.glob(".out.partial/[!.]*")} == {mode}
            journal.add("digest", b"secret")
            raise KeyboardInterrupt


def test_a_new_file_has_the_usual_mode(tmp_path):
    (tmp_path / "usual").touch()
    with journalled(tmp_path / "out") as journal:
        journal.add("digest", b"text")
    assert mode_of(tmp_path / "out") == mode_of(tmp_path / "usual")


@pytest.mark.parametrize("is_allowed", [True, False])
def test_the_groups_rights_never_pass_to_another_group(tmp_path, monkeypatch, is_allowed):
    def deny(*_):
        raise PermissionError

    path = tmp_path / "out"
    path.touch()
    path.chmod(0o640)
    group = max({*os.getgroups()} - {path.stat().st_gid}, default=path.stat().st_gid + 1)
    try:
        os.chown(path, -1, group)
    except OSError:
        pytest.skip("needs a second group")
    if not is_allowed:
        monkeypatch.setattr(os, "chown", deny)
    with journalled(path) as journal:
        journal.add("digest", b"secret")
    assert (path.stat().st_gid == group) == is_allowed
    assert mode_of(path) == (0o640 if is_allowed else 0o600)
