"""What the HTML pages share. Templates escape all that they are given."""

from typing import NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined

from spacy_bertentity.kb import NO_ROW, KnowledgeBase

TEMPLATES = Environment(
    loader=PackageLoader(__package__),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


class DisplayedEntity(NamedTuple):
    """An entity as a page shows it: its id, with its name and web address if it has those."""

    id: str
    name: str
    url: str

    @classmethod
    def of(cls, kb_id: str, kb: KnowledgeBase) -> "DisplayedEntity":
        """Look `kb_id` up in a KB. A URL that is not http or https is left out."""
        (row,) = kb.entities.rows([kb_id])
        if row == NO_ROW:
            return cls(kb_id, "", "")
        url = kb.url(row)
        is_web = url.lower().startswith(("http://", "https://"))  # not javascript: or data:
        return cls(kb_id, kb.entities.text("name", row), url if is_web else "")
