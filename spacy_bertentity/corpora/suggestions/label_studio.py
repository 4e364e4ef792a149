"""Tasks for Label Studio, each with its own choices, and its export of their answers."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

from spacy_bertentity.corpora.suggestions import Suggestion, annotate_answer, typed_id
from spacy_bertentity.readers.annotations.annotation_file import (
    AnnotationFile,
    AnnotationFormat,
    Placed,
)
from spacy_bertentity.readers.annotations.label_studio import chosen_annotation, results_of
from spacy_bertentity.readers.messages import at_place

INTERFACE = """<View>
  <Text name="excerpt" value="$excerpt"/>
  <Choices name="kb_id" toName="excerpt" value="$options" choice="single"/>
  <TextArea name="other_id" toName="excerpt" placeholder="Another id" maxSubmissions="1"/>
</View>"""

_TASK = "suggested"


def render(suggestions: Sequence[Suggestion]) -> str:
    """Return the suggestions as a JSON array of tasks, for a project with the `INTERFACE`."""
    tasks = [{"data": _data(suggestion)} for suggestion in suggestions]
    return json.dumps(tasks, ensure_ascii=False, indent=1)


def _data(suggestion: Suggestion) -> dict[str, Any]:
    """An alias stands for its value in the export. Only an "html" key would be read as markup."""
    return {
        "excerpt": suggestion.excerpt,
        "options": [{"value": label, "alias": kb_id} for kb_id, label in suggestion.choices],
        _TASK: {"text": suggestion.text, "start": suggestion.start, "end": suggestion.end},
    }


def _recognises(file: AnnotationFile) -> bool:
    data = file.first_record.get("data") if isinstance(file.first_record, dict) else None
    return isinstance(data, dict) and _TASK in data


def _read(file: AnnotationFile) -> Iterator[Placed]:
    for place, record in file.records():
        with at_place(place):
            if not isinstance(record, dict) or not isinstance(record.get("data"), dict):
                raise ValueError('expected a task with "data".')
            kb_id = _answer(record, file)
            annotated = annotate_answer(record["data"].get(_TASK), kb_id)
        file.left_out["task(s) without an answer"] += not kb_id
        if kb_id:
            yield place, annotated


def _answer(record: dict[str, Any], file: AnnotationFile) -> str:
    values = [result.get("value") for result in results_of(chosen_annotation(record) or {})]
    typed, chosen = (
        [str(x) for value in values if isinstance(value, dict) for x in value.get(key) or ()]
        for key in ("text", "choices")
    )
    if typed and typed[0].strip():
        return typed_id(typed[0], file.known)
    options = record["data"].get("options") or ()
    ids = {item.get("value"): item.get("alias") for item in options if isinstance(item, dict)}
    return str(ids.get(chosen[0], chosen[0])) if chosen else ""


FORMAT = AnnotationFormat(_recognises, _read)
