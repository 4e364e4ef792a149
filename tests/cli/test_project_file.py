"""What project.yml runs, which includes all that its copy from the release did."""

import shlex
from collections import Counter
from itertools import pairwise, takewhile
from pathlib import Path

import pytest
import srsly
from weasel.cli.run import project_run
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
    return {step["name"]: [*map(parsed, step["script"])] for step in project["commands"]}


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
        for (head, options), (new_head, new_options) in zip(script, current[name], strict=True):
            assert new_head == head
            assert new_options >= options  # there may be new ones


def test_the_workflows_and_variables_remain():
    released, current = map(srsly.read_yaml, (RELEASED, ROOT / "project.yml"))
    for part in ("workflows", "vars"):
        assert released[part].items() <= current[part].items()


def test_the_page_limit_and_the_contact_reach_their_commands():
    commands = scripts(ROOT / "project.yml", {"max_pages": 50, "contact": "me at example.org"})
    assert "--max-pages=50" in commands["convert-wiki"][0][1]
    assert "--contact=me at example.org" in commands["download"][0][1]
    assert "--max-pages=" in scripts(ROOT / "project.yml", {})["convert-wiki"][0][1]


@pytest.mark.parametrize("sets_all", [False, True])
def test_wikipedia_downloads_and_then_trains_on_that(project, bertentity, monkeypatch, sets_all):
    def commands_of(workflow, variables):
        overrides = {f"vars.{name}": value for name, value in variables.items()}
        project_run(project, workflow, overrides=overrides)
        return taken()

    def taken():
        commands, ran[:] = [*map(shlex.split, ran)], []
        return commands

    ran = []
    monkeypatch.setattr("weasel.cli.run.run_commands", lambda script, **_: ran.extend(script))
    monkeypatch.chdir(project)
    names = [name for name in srsly.read_yaml("project.yml")["vars"] if not name.startswith("_")]
    variables = {name: f"Zoë's {name}" for name in names} if sets_all else {}
    download, train = commands_of("wikipedia", variables)
    assert [download] == commands_of("download", variables)
    assert bertentity(*train[3:]) == 0
    expected = {"name": "simplewiki", **variables, "dump": download[download.index("--output") + 1]}
    assert taken() == commands_of("train", expected)
