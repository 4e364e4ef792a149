import re
import shlex
import shutil
import zipfile
from pathlib import Path

import pytest
import spacy
from spacy.tokens import DocBin

from tests.helpers import LINKER, ROOT, SENTENCES, annotate, links, python, stand_in_for_encoders
from tests.reranker.helpers import RERANKER


def unpack(wheel, folder):
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(folder)
    return folder


def test_a_wheel_writes_out_the_project(bertentity, tmp_path):
    left_out = shutil.ignore_patterns(".*", "*.egg-info", "__pycache__", "downloads")
    for name in ("spacy_bertentity", "configs", "assets"):
        shutil.copytree(ROOT / name, tmp_path / "source" / name, ignore=left_out)
    for path in filter(lambda path: path.is_file(), ROOT.iterdir()):
        shutil.copy(path, tmp_path / "source")
    python("-m", "build", "--no-isolation", cwd=tmp_path / "source")  # by way of the sdist
    site = unpack(next(tmp_path.glob("source/dist/*.whl")), tmp_path / "site")
    assert list(site.glob("spacy_bertentity/display/templates/*.html"))
    python("-m", "spacy_bertentity", "init", tmp_path / "mine", cwd=site)
    for name in ("project.yml", "configs/reranker/cpu.cfg", "assets/demo-wiki.xml"):
        assert (tmp_path / "mine" / name).read_bytes() == (ROOT / name).read_bytes()
    (tmp_path / "mine" / "project.yml").write_text("edited")
    assert "differs" in bertentity("init", tmp_path / "mine")
    assert (tmp_path / "mine" / "project.yml").read_text() == "edited"


def test_the_quick_start_runs_as_written(bertentity, encoder, tmp_path, monkeypatch, capsys):
    page, site = (ROOT / "docs/quickstart.md").read_text("utf-8"), tmp_path / "site"
    monkeypatch.chdir(tmp_path)
    for line in "".join(re.findall(r"```bash\n(.*?)```", page, re.S)).splitlines():
        match shlex.split(line):
            case ["bertentity", *arguments]:
                assert bertentity(*arguments) == 0, line
            case ["cd", folder]:
                monkeypatch.chdir(folder)
                stand_in_for_encoders(encoder, Path.cwd())
            case ["printf", text, ">", name]:
                Path(name).write_text(text.replace("\\n", "\n"))
            case ["spacy", *arguments]:
                python("-m", "spacy", *arguments)
            case ["pip", "install", wheel]:
                monkeypatch.syspath_prepend(unpack(wheel, site))
            case _:
                pytest.fail(f"This test cannot run: {line}")
    missed, mended = re.findall(r"^ *FG +(.*?)  ", capsys.readouterr().out, re.M)
    assert (missed, mended) == ("under the threshold", "linked")
    assert '"Kestrel K2","PRODUCT","007"' in Path("mentions.csv").read_text("utf-8")
    assert "spacy-bertentity" in next(site.glob("*/METADATA")).read_text().replace("_", "-")
    monkeypatch.chdir(site)
    exec(re.search(r"```python\n(.*?)```", page, re.S)[1], {})
    assert capsys.readouterr().out.startswith("007 An electric kettle")


@pytest.mark.parametrize("config", ["cpu.cfg", "gpu.cfg", "reranker/cpu.cfg", "reranker/gpu.cfg"])
def test_spacy_debugs_the_presets(config, demo_corpus):
    arguments = "debug", "config", ROOT / "configs" / config, "--paths.corpus", demo_corpus
    assert "Config is valid" in python("-m", "spacy", *arguments)


def test_spacy_assembles_and_scores_a_pipeline_of_an_entity_file(encoder, saved, tmp_path):
    (tmp_path / "kb.csv").write_text("O,Oslo\nB,Bergen")
    config = spacy.load(saved).config
    for name in (LINKER, RERANKER):
        config["initialize"]["components"][name] = {"entities": str(tmp_path / "kb.csv")}
    config.to_disk(tmp_path / "config.cfg")
    python("-m", "spacy", "assemble", tmp_path / "config.cfg", tmp_path / "nlp")
    nlp = spacy.load(tmp_path / "nlp")
    assert links(nlp("Oslo is not Amman.")) == {"Oslo": "O"}
    assert nlp.analyze_pipes()["problems"] == {LINKER: [], RERANKER: []}
    DocBin(docs=[annotate(nlp, *sentence) for sentence in SENTENCES[:2]]).to_disk(
        tmp_path / "a.spacy"
    )
    output = python("-m", "spacy", "evaluate", saved, tmp_path / "a.spacy", "--spans-key", "links")
    assert "SPAN F   100.00" in output
