"""project.yml still runs what the release's did, which released_project.yml is a copy of."""

import shlex
from collections import Counter
from itertools import pairwise, takewhile
from pathlib import Path

import pytest
import srsly
from weasel.util.config import substitute_project_variables

from tests.helpers import ROOT

RELEASED = Path(__file__).with_name("released_project.yml")
VARIABLES = [*srsly.read_yaml(RELEASED)["vars"]]
SETTINGS = {
    "defaults": {},
    "some": {"name": "my run", "zeshel": "my data/zeshel.tar.bz2", "gpu": 0},
    "empty": dict.fromkeys(VARIABLES, ""),
    "numbers": {name: number for number, name in enumerate(VARIABLES)},
    "awkward": {name: f"Zoë's {name}/a b#1" for name in VARIABLES},
}
TAKE_THE_NEXT_WORD = {"--output", "--report", "--corpus", "--paths.corpus", "--reranker", "--name"}


def scripts(path, variables):
    overrides = {f"vars.{name}": value for name, value in variables.items()}
    project = substitute_project_variables(srsly.read_yaml(path), overrides)
    return {own["name"]: [*map(parsed, own["script"])] for own in project["commands"]}


def parsed(line):
    """What comes before the options, in order, and the rest in any order."""
    words = shlex.split(line)
    start = words.index("--") + 1 if "--" in words else 0
    head = [*words[:start], *takewhile(lambda word: not word.startswith("--"), words[start:])]
    pairs = [pair for pair in pairwise(words) if pair[0] in TAKE_THE_NEXT_WORD]
    return head, Counter(words[len(head) :] + pairs)


@pytest.mark.parametrize("variables", SETTINGS.values(), ids=SETTINGS)
def test_each_command_passes_the_arguments_that_it_did(variables):
    current = scripts(ROOT / "project.yml", variables)
    for name, script in scripts(RELEASED, variables).items():
        for (head, options), (own_head, own_options) in zip(script, current[name], strict=True):
            assert own_head == head
            assert own_options >= options  # there may be new ones


def test_the_workflows_and_variables_remain():
    released, current = map(srsly.read_yaml, (RELEASED, ROOT / "project.yml"))
    for part in ("workflows", "vars"):
        assert released[part].items() <= current[part].items()
