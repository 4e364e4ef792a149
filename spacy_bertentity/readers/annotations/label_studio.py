"""Label Studio's JSON export: tasks, each with its data and the annotations that people submitted.

It has no place of its own for a region's id, so each project asks for one in its own way.
"""

import logging
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from spacy_bertentity.errors import InputError
from spacy_bertentity.readers.annotations.annotated import (
    Annotated,
    Mark,
    checked_mark,
    quoted_mark,
)
from spacy_bertentity.readers.annotations.annotation_file import AnnotationFile, Format, Placed
from spacy_bertentity.readers.annotations.offsets import refuse_miscounted
from spacy_bertentity.readers.messages import at_place

logger = logging.getLogger(__name__)

_LABELS, _META = "(labels)", "(meta)"  # controls that have no name of their own
_ID_NAME = re.compile(r"(\b|_)(q?id|kb|cui)(s?\b|_)|kbid|link|wiki|norm|concept|entity", re.I)


@dataclass
class _Region:
    start: int
    end: int
    quoted: str = ""
    answers: dict[str, str] = field(default_factory=dict)  # by control

    def mark(self, text: str, control: str) -> Mark:
        kb_id = self.answers.get(control, "")
        label = None if control == _LABELS else self.answers.get(_LABELS)
        if not self.quoted:
            return checked_mark(text, self.start, self.end, kb_id, label)
        return quoted_mark(text, self.start, self.end, self.words(text), kb_id, label)

    def words(self, text: str) -> str:
        """A line break in a region is exported as a backslash and an n."""
        return self.quoted if self.quoted in text else self.quoted.replace("\\n", "\n")


class _Task(NamedTuple):
    place: str
    texts: dict[str, str]  # the strings of its data
    regions: dict[str, list[_Region]]  # by the name of the tag that shows their text


def _recognises(file: AnnotationFile) -> bool:
    """JSON-MIN, which has an "annotation_id", is taken too, to be refused by its name."""
    task = file.first_record
    if not isinstance(task, dict) or "spans" in task:
        return False
    return "annotation_id" in task or ("data" in task and "text" not in task)


def _read(file: AnnotationFile) -> Iterator[Placed]:
    tasks = list(_tasks(file))
    control = _id_control(tasks, file)
    level = logging.INFO if file.known or _ID_NAME.search(control) else logging.WARNING
    logger.log(level, '%s: the ids are taken from the control "%s".', file.path, control)
    tags = dict.fromkeys(tag for task in tasks for tag in task.regions)
    keys = {tag: _data_key(tasks, tag, file) for tag in tags}
    for task in tasks:
        for key in dict.fromkeys(keys.values()):
            regions = [own for tag in task.regions if keys[tag] == key for own in task.regions[tag]]
            with at_place(task.place):
                if (text := task.texts.get(key)) is None:
                    raise ValueError(f'expected a "{key}" string in its "data".')
                if regions and re.fullmatch(r"(/data/|\w+://)\S+", text):
                    raise ValueError(
                        f"the export has the text's address, {text:.80}, not the text."
                    )
                refuse_miscounted(text, [(own.start, own.end) for own in regions if not own.quoted])
                annotated = Annotated(text, [own.mark(text, control) for own in regions])
            yield task.place, annotated


def _tasks(file: AnnotationFile) -> Iterator[_Task]:
    counts = Counter[str]()
    for place, record in file.records():
        with at_place(place):
            if not isinstance(record, dict) or not isinstance(record.get("data"), dict):
                raise ValueError('expected a task with "data". Export as JSON, not as JSON-MIN.')
            counts["task(s) have several annotations, of which one is read"] += (
                len(_done(record)) > 1
            )
            if (annotation := chosen_annotation(record)) is None:
                counts["task(s) that nobody annotated are left out"] += 1
                continue
            regions = _regions(annotation)
        texts = {key: value for key, value in record["data"].items() if isinstance(value, str)}
        yield _Task(place, texts, regions)
    for what, count in (+counts).items():
        logger.warning("%s: %d %s.", file.path, count, what)


def chosen_annotation(task: dict[str, Any]) -> dict[str, Any] | None:
    """The ground truth, or else the latest that was submitted."""
    return max(reversed(_done(task)), key=_precedence, default=None)


def results_of(annotation: dict[str, Any]) -> list[dict[str, Any]]:
    return _objects(annotation.get("result"), "result")


def _done(task: dict[str, Any]) -> list[dict[str, Any]]:
    listed = _objects(task.get("annotations", task.get("completions")), "annotations")
    return [own for own in listed if not own.get("was_cancelled") and not own.get("skipped")]


def _objects(values: Any, name: str) -> list[dict[str, Any]]:
    if not isinstance(values or [], list) or not all(type(own) is dict for own in values or ()):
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
        edges = value["start"], value.get("end")
        if type(edges[0]) is not int or type(edges[1]) is not int:
            cause = f"a region's start and end must be whole numbers, not {edges!r:.80}"
            raise ValueError(f"{cause}. Only regions of a <Text> are read.")
        of_tag = regions.setdefault(str(result.get("to_name")), {})
        region = of_tag.setdefault((edges[0], edges[1]), _Region(edges[0], edges[1]))
        region.quoted = value["text"] if isinstance(value.get("text"), str) else region.quoted
        region.answers |= _answers(result)
    return {tag: list(own.values()) for tag, own in regions.items()}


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
    firsts = {name: own[0] if own and type(own) is list else own for name, own in given.items()}
    return {name: str(own).strip() for name, own in firsts.items() if type(own) in (str, int)}


def _id_control(tasks: list[_Task], file: AnnotationFile) -> str:
    """That with the most ids of the KB, or without a KB the only one, or one named like an id."""
    regions = (region for task in tasks for own in task.regions.values() for region in own)
    answers = [answer for region in regions for answer in region.answers.items()]
    if known := Counter(control for control, answer in answers if answer in file.known):
        return max(known, key=lambda control: (control != _LABELS, known[control]))
    controls = sorted({control for control, _ in answers} - {_LABELS})
    named = controls if len(controls) == 1 else [*filter(_ID_NAME.search, controls)]
    if not controls:
        fix = 'Give regions their ids in a <TextArea perRegion="true">, <Choices> or <Taxonomy>'
        raise InputError(f"{file.path} has no links. {fix}.")
    if file.known:
        examples = ", ".join(f'"{answer:.60}" in "{own}"' for own, answer in dict(answers).items())
        raise InputError(f"{file.path}: no answer is an id of the KB. It has {examples}.")
    if len(named) == 1:
        return named[0]
    listed = ", ".join(f'"{control}"' for control in controls)
    raise InputError(f'{file.path}: any of {listed} may hold the ids. Name only that one "kb_id".')


def _data_key(tasks: list[_Task], tag: str, file: AnnotationFile) -> str:
    """The field that a tag shows. The export does not say, so the regions' own words decide."""
    fits = Counter[str]()
    for task in tasks:
        regions = [region for region in task.regions.get(tag, ()) if region.quoted]
        for key, text in task.texts.items():
            fits[key] += sum(own.words(text) in text for own in regions)
            fits[key] += sum(own.quoted == text[own.start : own.end] for own in regions)
    best = [key for key in fits if fits[key] == max(fits.values())]
    if named := [key for key in (tag, "text") if key in best]:
        return named[0]
    if len(best) != 1:
        raise InputError(f'{file.path}: the text is not found in "data". Name its field "{tag}".')
    return best[0]


FORMAT = Format(_recognises, _read)
