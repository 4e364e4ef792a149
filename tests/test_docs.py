"""Runs the manual's examples. A comment on a `print` is how its output starts."""

import re
import shlex
import shutil
from importlib.util import find_spec

import pytest
import spacy
import srsly
from typer.main import get_command

from spacy_bertentity.cli import app
from spacy_bertentity.kb import KnowledgeBase
from tests.helpers import ROOT, copy_of, stand_in_for_encoders
from tests.reranker.helpers import RERANKER, add_reranker

PAGES = [
    *sorted(ROOT.glob("*.md")),
    *sorted(ROOT.glob("*/README.md")),
    *sorted(ROOT.glob("docs/*.md")),
]
EXAMPLES = {
    f"{page.name}:{number}": code
    for page in PAGES
    if page.name != "quickstart.md"  # whose own test runs its commands first
    for number, code in enumerate(re.findall(r"```python\n(.*?)```", page.read_text("utf-8"), re.S))
}
COMMANDS = {
    page.name: [
        shlex.split(line, comments=True)
        for block in re.findall(r"```bash\n(.*?)```", page.read_text("utf-8"), re.S)
        for line in block.splitlines()
    ]
    for page in PAGES
    if page.name != "README.md" or page.parent == ROOT
}


@pytest.fixture(scope="module")
def checkout(tmp_path_factory, trained_with, encoder, demo_corpus):
    """After `make demo`, with tiny models."""
    folder = tmp_path_factory.mktemp("checkout")
    shutil.copytree(ROOT / "assets", folder / "assets", ignore=shutil.ignore_patterns("downloads"))
    stand_in_for_encoders(encoder, folder)
    ner = spacy.blank("en")
    ner.add_pipe("entity_ruler").add_patterns([{"label": "PERSON", "pattern": "Jordan"}])
    ner.to_disk(folder / "en_core_web_sm")
    nlp = add_reranker(copy_of(trained_with("gated")), encoder, entities=None)
    nlp.get_pipe(RERANKER).set_kb(KnowledgeBase.from_disk(demo_corpus / "kb"))
    (folder / "training/demo").mkdir(parents=True)
    nlp.to_disk(folder / "training/demo/pipeline")
    return folder


@pytest.mark.parametrize("name", EXAMPLES)
def test_an_example_prints_what_it_says(name, checkout, monkeypatch, capsys):
    monkeypatch.chdir(checkout)
    exec(EXAMPLES[name], {"__name__": "__main__"})
    lines = capsys.readouterr().out.splitlines()
    promised = re.findall(r"print\(.*  # (.*?)(?:\.\.\.)?$", EXAMPLES[name], re.M)
    assert promised
    for start in promised:
        assert any(line.startswith(start) for line in lines), lines


@pytest.mark.parametrize("page", ["catalogue.md", "labels.md", "evaluation.md", "commands.md"])
def test_a_pages_commands_run_on_the_demo(page, checkout, monkeypatch):
    monkeypatch.chdir(checkout)
    assert COMMANDS[page]
    for _, *arguments in COMMANDS[page]:
        assert not app(arguments, standalone_mode=False)
        assert (checkout / arguments[arguments.index("--output") + 1]).exists()


def test_commands_that_need_other_data_name_only_what_exists():
    project = srsly.read_yaml(ROOT / "project.yml")
    runnable = {*project["workflows"], *(command["name"] for command in project["commands"])}
    for line in (line for lines in COMMANDS.values() for line in lines):
        options = {word.partition("=")[0] for word in line if word.startswith("--")}
        match line:
            case ["spacy", "project", "run", name, *_]:
                assert name in runnable
                assert options <= {f"--vars.{variable}" for variable in project["vars"]}
            case ["bertentity", *words]:
                command = get_command(app)
                while hasattr(command, "commands"):
                    command = command.commands[words.pop(0)]
                known = {name for parameter in command.params for name in parameter.opts}
                assert {option for option in options if "." not in option} <= known
            case ["python", "-m", module, *_] if module.startswith("benchmarks"):
                assert find_spec(module)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_a_pages_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text("utf-8"), flags=re.S)
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / name if name else page
        assert target.exists()
        if anchor:
            titles = re.findall(r"^#+ (.*)", target.read_text("utf-8").lower(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", title).replace(" ", "-") for title in titles]
