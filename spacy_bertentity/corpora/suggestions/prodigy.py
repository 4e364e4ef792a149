"""Tasks for Prodigy's `choice` interface. The reader of JSON Lines takes the answers."""

import json
from collections.abc import Sequence

from spacy_bertentity.corpora.suggestions import Suggestion
from spacy_bertentity.gold import ENTITY


def render(suggestions: Sequence[Suggestion]) -> str:
    return "".join(
        f"{json.dumps(_task(suggestion), ensure_ascii=False)}\n" for suggestion in suggestions
    )


def _task(suggestion: Suggestion) -> dict[str, object]:
    return {
        "text": suggestion.text,
        "spans": [
            {
                "start": suggestion.start,
                "end": suggestion.end,
                "text": suggestion.mention,
                "label": ENTITY,
            }
        ],
        "options": [{"id": kb_id, "text": label} for kb_id, label in suggestion.choices],
        "meta": {"score": round(suggestion.score, 2)},
    }
