"""Every public name, argument, flag and project command of the last release."""

import pytest
import spacy

from tests.helpers import ROOT
from tests.release import surface
from tests.release.helpers import FIXTURES, LAST, assert_none, read_json


def test_every_name_is_there_and_takes_its_arguments(written_by):
    pipes = [pipe for _, pipe in spacy.load(written_by(LAST) / "pipeline").pipeline]
    assert_none(surface.broken_names((FIXTURES / f"{LAST}.names.txt").read_text("utf-8"), pipes))


def test_every_command_setting_and_variable_is_there():
    released = read_json(FIXTURES / f"{LAST}.interfaces.json")
    assert_none(surface.broken_interfaces(released, surface.interfaces(ROOT)))


@pytest.mark.parametrize(
    ("line", "problem"),
    [
        ("link_entities(nlp)", "is missing"),
        ("add_entities(nlp, entities, *, merge=False)", "no longer takes 'merge'"),
        ("add_entities(entities, nlp)", "'nlp' is no longer argument 2"),
        ("add_entities(nlp, entities, replace=False)", "'replace' is no longer argument 3"),
        ("add_entities(nlp, entities=None)", "'entities' has lost its default"),
        ("add_entities(nlp, entities, *, replace=True)", "'replace' defaults to False, not True"),
        ("add_entities(nlp)", "needs the new 'entities'"),
        ("kb.KnowledgeBase.colour", "is missing"),
        ("kb.KnowledgeBase.to_disk", "has become a method"),
    ],
)
def test_a_broken_name_is_noticed(line, problem):
    found = surface.broken_names(f"[spacy_bertentity]\n{line}")
    assert f"spacy_bertentity.{line.partition('(')[0]}: {problem}" in list(found)


def test_a_broken_interface_is_noticed():
    released = {"command x": True, "command x --a": {"default": 1}, "command x --b": {"default": 1}}
    current = {"command x": True, "command x --b": {"default": 2}}
    current |= {"command x --c": {"required": True}, "command x --d": {"default": 0}}
    assert list(surface.broken_interfaces(released, current)) == [
        "command x --a: is missing",
        "command x --b: is {'default': 2}, not {'default': 1}",
        "command x --c: is new, and required",
    ]
