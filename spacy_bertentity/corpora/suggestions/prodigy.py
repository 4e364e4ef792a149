"""Tasks for Prodigy's `choice` interface. The reader of JSON Lines takes the answers."""

import json
from collections.abc import Sequence

from spacy_bertentity.corpora.suggestions import Suggestion
from spacy_bertentity.gold import ENTITY


def render(suggestions: Sequence[Suggestion]) -> str:
    """Return JSON Lines with a multiple-choice task for each suggestion."""
    return "".join(f"{json.dumps(task, ensure_ascii=False)}\n" for task in map(_task, suggestions))


def _task(suggestion: Suggestion) -> dict[str, object]:
    text, start, end, score, _ = suggestion
    return {
        "text": text,
        "spans": [{"start": start, "end": end, "text": suggestion.mention, "label": ENTITY}],
        "options": [{"id": kb_id, "text": label} for kb_id, label in suggestion.choices],
        "meta": {"score": round(score, 2)},
    }
