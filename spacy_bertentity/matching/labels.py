"""The kinds of named thing that an NER's labels and entities' types both stand for."""

_LABELS = {
    "person": "per person human",
    "organisation": "org organization organisation company corporation business",
    "place": "gpe loc location place fac city town village state province region country",
    "product": "product brand work_of_art",
    "event": "event",
}
_KINDS = {label: kind for kind, labels in _LABELS.items() for label in labels.split()}
PLACE = "place"


def kind_of_label(label: str) -> str:
    """Empty for one that is unknown, such as `DISEASE` or `ENTITY`."""
    return _KINDS.get(label.lower(), "")
