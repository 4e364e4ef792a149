"""Label Studio's JSON export: tasks, each with its data and the annotations that people submitted.

It has no field for a region's id, so a project asks for one with a per-region <TextArea>,
<Choices>, <Taxonomy> or <Number>, or in the region's meta text. Only regions of a <Text> are read,
and predictions are not.
"""

import logging
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from spacy_bertentity.errors import InputError
from spacy_bertentity.readers.annotations.annotated import StandoffMention
from spacy_bertentity.readers.annotations.annotation_file import (
    AnnotationFile,
    AnnotationFormat,
    Placed,
)
from spacy_bertentity.readers.annotations.offsets import whole
from spacy_bertentity.readers.messages import at_place, listed

logger = logging.getLogger(__name__)

_LABELS, _META = "(labels)", "(meta)"  # controls that have no name
_ID_NAME = re.compile(r"(\b|_)(q?id|kb|cui)(s?\b|_)|kbid|link|wiki|norm|concept|entity", re.I)


@dataclass
class _Region:
    start: int
    end: int
    quoted: str = ""
    answers: dict[str, str] = field(default_factory=dict)  # by control

    def mention(self, place: str, text: str, control: str) -> StandoffMention:
        kb_id = self.answers.get(control, "")
        label = None if control == _LABELS else self.answers.get(_LABELS)
        return StandoffMention(place, [(self.start, self.end)], self.words(text), kb_id, label)

    def words(self, text: str) -> str:
        """A line break in a region is exported as a backslash and an n."""
        return self.quoted if self.quoted in text else self.quoted.replace("\\n", "\n")


class _ExportedTask(NamedTuple):
    place: str
    texts: dict[str, str]  # the strings of its data
    regions: dict[str, list[_Region]]  # by the name of the tag that shows their text


def _recognises(file: AnnotationFile) -> bool:
    """JSON-MIN, which has an "annotation_id", is taken too, to be refused by its name."""
    task = file.first_record
    if not isinstance(task, dict) or "spans" in task:
        return False
    return "annotation_id" in task or (type(task.get("data")) is dict and "text" not in task)


def _read(file: AnnotationFile) -> Iterator[Placed]:
    tasks = list(_tasks(file))
    control = _id_control(tasks, file)
    level = logging.INFO if file.known or _ID_NAME.search(control) else logging.WARNING
    logger.log(level, '%s: the ids are taken from the control "%s".', file.path, control)
    tags = dict.fromkeys(tag for task in tasks for tag in task.regions)
    keys = {tag: _data_key(tasks, tag, file) for tag in tags}
    for task in tasks:
        for key in dict.fromkeys(keys.values()):
            regions = [r for tag in task.regions if keys[tag] == key for r in task.regions[tag]]
            if (text := task.texts.get(key)) is None:
                raise InputError(f'{task.place}: expected a "{key}" string in its "data".')
            if regions and re.fullmatch(r"(/data/|\w+://)\S+", text):
                raise InputError(f"{task.place}: it has only the text's address, {text:.80}.")
            mentions = [region.mention(task.place, text, control) for region in regions]
            yield task.place, file.locate(task.place, text, mentions)


def _tasks(file: AnnotationFile) -> Iterator[_ExportedTask]:
    for place, record in file.records():
        with at_place(place):
            if not isinstance(record, dict) or not isinstance(record.get("data"), dict):
                raise ValueError('expected a task with "data". Export as JSON, not as JSON-MIN.')
            file.left_out["further annotation(s) of the same tasks"] += len(_done(record)[1:])
            if (annotation := chosen_annotation(record)) is None:
                file.left_out["task(s) that nobody annotated"] += 1
                continue
            texts = {key: value for key, value in record["data"].items() if isinstance(value, str)}
            yield _ExportedTask(place, texts, _regions(annotation))


def chosen_annotation(task: dict[str, Any]) -> dict[str, Any] | None:
    """Return a task's ground truth, or else its latest submitted annotation, or None."""
    return max(reversed(_done(task)), key=_precedence, default=None)


def results_of(annotation: dict[str, Any]) -> list[dict[str, Any]]:
    """Return an annotation's answers, of which each control gives one for each region."""
    return _objects(annotation.get("result"), "result")


def _done(task: dict[str, Any]) -> list[dict[str, Any]]:
    annotations = _objects(task.get("annotations", task.get("completions")), "annotations")
    return [one for one in annotations if not one.get("was_cancelled") and not one.get("skipped")]


def _objects(values: Any, name: str) -> list[dict[str, Any]]:
    if not isinstance(values or [], list) or not all(type(v) is dict for v in values or ()):
        raise ValueError(f'"{name}" must be a list of objects.')
    return values or []


def _precedence(annotation: dict[str, Any]) -> tuple[bool, str]:
    changed = annotation.get("updated_at") or annotation.get("created_at") or ""
    return bool(annotation.get("ground_truth")), str(changed)


def _regions(annotation: dict[str, Any]) -> dict[str, list[_Region]]:
    """Each control's answer is a result of its own, which repeats the region's offsets."""
    regions: dict[str, dict[tuple[int, int], _Region]] = {}
    for result in results_of(annotation):
        value = result.get("value")
        if not isinstance(value, dict) or "start" not in value:  # a relation, or about all the text
            continue
        if type(value["start"]) is str and ("startOffset" in value or value["start"][:1] == "/"):
            raise ValueError("this is HTML or a dialogue. Only regions of a <Text> are read.")
        edges = whole(value["start"]), whole(value.get("end"))
        of_tag = regions.setdefault(str(result.get("to_name")), {})
        region = of_tag.setdefault(edges, _Region(*edges))
        region.quoted = value["text"] if isinstance(value.get("text"), str) else region.quoted
        region.answers |= _answers(result)
    return {tag: list(of_tag.values()) for tag, of_tag in regions.items()}


def _answers(result: dict[str, Any]) -> dict[str, str]:
    value, meta = result["value"], result.get("meta")
    typed = value.get("text") if isinstance(value.get("text"), list) else None
    paths = value.get("taxonomy")
    leaf = paths[0][-1:] if isinstance(paths, list) and paths and type(paths[0]) is list else None
    given = {
        _LABELS: value.get("labels"),
        _META: meta.get("text") if isinstance(meta, dict) else result.get("normalization"),
        str(result.get("from_name")): typed or value.get("choices") or leaf or value.get("number"),
    }
    firsts = {name: v[0] if v and type(v) is list else v for name, v in given.items()}
    return {name: str(v).strip() for name, v in firsts.items() if type(v) in (str, int)}


def _id_control(tasks: list[_ExportedTask], file: AnnotationFile) -> str:
    """Return the name of the control whose answers are ids.

    It has the most ids of the KB. Without a KB, it is the only control beside the labels, or the
    only one that is named like an id.
    """
    regions = (region for task in tasks for shown in task.regions.values() for region in shown)
    answers = [answer for region in regions for answer in region.answers.items()]
    if known := Counter(control for control, answer in answers if answer in file.known):
        return max(known, key=lambda control: (control != _LABELS, known[control]))
    controls = sorted({control for control, _ in answers} - {_LABELS})
    named = controls if len(controls) == 1 else [*filter(_ID_NAME.search, controls)]
    if not controls:
        fix = 'Give regions their ids in a <TextArea perRegion="true">, <Choices> or <Taxonomy>'
        raise InputError(f"{file.path} has no links. {fix}.")
    if file.known:
        found = ", ".join(f'"{answer:.60}" in "{name}"' for name, answer in dict(answers).items())
        raise InputError(f"{file.path}: no answer is an id of the KB. It has {found}.")
    if len(named) == 1:
        return named[0]
    fix = 'Name only that one "kb_id"'
    raise InputError(f"{file.path}: any of {listed(controls)} may hold the ids. {fix}.")


def _data_key(tasks: list[_ExportedTask], tag: str, file: AnnotationFile) -> str:
    """The field that a tag shows. The export does not say, so the regions' own words decide."""
    fits = Counter[str]()
    for task in tasks:
        regions = [region for region in task.regions.get(tag, ()) if region.quoted]
        for key, text in task.texts.items():
            fits[key] += sum(region.words(text) in text for region in regions)
            fits[key] += sum(r.quoted == text[r.start : r.end] for r in regions)
    best = [key for key in fits if fits[key] == max(fits.values())]
    if named := [key for key in (tag, "text") if key in best]:
        return named[0]
    if len(best) != 1:
        raise InputError(f'{file.path}: the text is not found in "data". Name its field "{tag}".')
    return best[0]


FORMAT = AnnotationFormat(_recognises, _read)
