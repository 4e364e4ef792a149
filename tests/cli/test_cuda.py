import json
import shutil

import pytest

from tests.helpers import ROOT, python

pytestmark = pytest.mark.usefixtures("cuda")


def test_every_command_runs_on_a_gpu_and_its_pipeline_loads_without_one(project, encoder):
    shutil.copytree(ROOT / "assets", project / "assets", dirs_exist_ok=True)
    variables = [f"--vars.{name}={encoder}" for name in ("encoder", "reranker_encoder")]
    variables += ["--vars.preset=gpu", "--vars.gpu=0", "--vars.max_steps=10"]
    for command in ("train", "evaluate-pipeline", "finetune"):
        python("-m", "spacy", "project", "run", command, ".", *variables, cwd=project)

    def bertentity(*arguments, **environment):
        return python("-m", "spacy_bertentity", *arguments, cwd=project, **environment)

    pretraining = f"--encoder={encoder}", "--steps=3", "--output=pretrained", "--gpu-id=0"
    bertentity("pretrain", "corpus/demo/wiki", *pretraining)
    assert (project / "pretrained/model.safetensors").is_file()
    (project / "text.txt").write_text("I bought a Kestrel K2.")
    link = "link", "training/demo/finetuned", "text.txt"
    for output in bertentity(*link, "--gpu-id=0"), bertentity(*link, CUDA_VISIBLE_DEVICES=""):
        assert "007" in [ent["kb_id"] for ent in json.loads(output)["ents"]]
