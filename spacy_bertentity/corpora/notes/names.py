"""The ids of a folder's notes."""

import posixpath
import unicodedata
from collections import Counter
from collections.abc import Sequence

from spacy_bertentity.corpora.notes.files import is_html, is_note
from spacy_bertentity.readers.lines import without_surrogates


def without_suffix(path: str) -> str:
    """Only a note's suffix goes: "Node.js" and "St. Orlo" are whole names."""
    return path.rpartition(".")[0] if is_note(path) else path


def composed(path: str) -> str:
    """One spelling for accents, which macOS stores apart from their letters.

    Bytes of a file's name that are not UTF-8 become U+FFFD.
    """
    return unicodedata.normalize("NFC", without_surrogates(path))


def note_name(path: str) -> str:
    return posixpath.basename(_page_path(path))


def note_ids(paths: Sequence[str]) -> dict[str, str]:
    """Each note's name or, where that is shared, its path, with its suffix as a last resort."""
    ids = {path: note_name(path) for path in paths}
    for longer in (_page_path, without_surrogates):
        uses = Counter(ids.values())
        ids = {path: id_ if uses[id_] == 1 else longer(path) for path, id_ in ids.items()}
    return ids


def _page_path(path: str) -> str:
    """A site's "orlo/index.html" is the page "orlo"."""
    page = composed(without_suffix(path))
    return page.removesuffix("/index") if is_html(path) else page
