"""Every figure here is a paper's: Broscheit's sections 4.1 and 4.2, or Tang et al.'s."""

import pytest
from spacy.util import dict_to_dot, load_config, load_config_from_str

from spacy_bertentity.errors import InputError
from spacy_bertentity.reranker import masking
from spacy_bertentity.training import length, pretrain
from spacy_bertentity.training.presets import Preset, preset_or_base
from tests.helpers import ROOT

CONFIGS = ROOT / "configs"
LINKER, RERANKER = "components.bert_entity_linker.model", "components.mpr_reranker.model"
BERT = "google-bert/bert-base-uncased"

ANY_LINKER = {
    f"{LINKER}.encoder.name": BERT,
    f"{LINKER}.head": "paper",
    f"{LINKER}.offset": 0,
    "training.optimizer.@optimizers": "Adam.v1",
    "training.optimizer.learn_rate.@schedules": "constant.v1",
    "training.optimizer.learn_rate.rate": 5e-5,
    "training.accumulate_gradient": 4,
    "training.batcher.size": 4 * 10,
    "corpora.train.overlap": 20,
}
WIKIPEDIA = ANY_LINKER | {
    f"{LINKER}.label_budget": 10_240,
    f"{LINKER}.table_rate": 0.01,
    f"{LINKER}.encoder.train_embeddings": True,
    "vars.entities": "all",
}
SETTING_1 = WIKIPEDIA | {
    "initialize.components.bert_entity_linker.vocab_size": 700_000,
    "corpora.train.vocab_size": 700_000,
    "corpora.train.length": 110,
    "corpora.train.keep.@misc": "spacy_bertentity.keep_informative.v1",
    "corpora.train.keep.min_frequent_links": 3,
    "corpora.dev.limit": 1000,
}
SETTING_2 = WIKIPEDIA | {
    "initialize.components.bert_entity_linker.vocab_size": 500_000,
    "corpora.train.vocab_size": 500_000,
    "corpora.train.length": 250,
    "corpora.train.keep.@misc": "spacy_bertentity.keep_capped.v1",
    "corpora.train.keep.cap": 500,
    "corpora.dev.limit": 500,
}
AIDA = ANY_LINKER | {
    f"{LINKER}.label_budget": 1024,
    f"{LINKER}.table_rate": 0,
    f"{LINKER}.head_rate": 0,
    f"{LINKER}.encoder.train_embeddings": False,
    f"{LINKER}.encoder.frozen_layers": 2,
    "training.dropout": 0.2,
    "training.before_update.frozen_steps": 0,
    "vars.epochs": 30,
    "training.max_steps": 30 * 60,
    "training.eval_frequency": 60,
    "training.patience": 5 * 60,  # ours
    "corpora.train.split": "train",
    "corpora.dev.split": "testa",
}
FROZEN = {"training.before_update.always_frozen": True}


def reader(kind, size, l_p, l_q=None, wem=True):
    settings = {"reader": kind, "m": size, "n": size, "l_p": l_p, "encoder": BERT, "n_train": 64}
    settings |= {"add_first_stage": False, "use_relevance": False, "nil_rate": 0}
    settings |= {"train_embeddings": True}
    settings |= {"l_q": l_q} if l_q else {}
    schedule = {"whole_entities": wem, "steps": 10_000, "batch_size": 16}
    schedule |= {"length": 256, "rate": 2e-5}
    return (
        {f"{RERANKER}.{key}": value for key, value in settings.items()}
        | {f"preset.pretrain.{key}": value for key, value in schedule.items()}
        | {"components.mpr_reranker.n_read": 64, "corpora.train.listed": True}
    )


PAPERS = {
    "setting-1": SETTING_1 | {"vars.epochs": 4},
    "setting-2": SETTING_2 | {"vars.epochs": 14},
    "setting-1-frozen": SETTING_1 | FROZEN | {"vars.epochs": 1.5},
    "setting-2-frozen": SETTING_2 | FROZEN | {"vars.epochs": 3},
    "aida/bert": AIDA
    | {f"{LINKER}.table_rate": 0.01, f"{LINKER}.head_rate": 0.01, "training.patience": 0},
    **{
        f"aida/{start}": AIDA | {"preset.after": start, "corpora.train.length": fragment}
        for setting, fragment in (("setting-1", 110), ("setting-2", 250))
        for start in (setting, f"{setting}-frozen")
    },
    "reranker/baseline": reader("baseline", 128, 1, wem=False),
    "reranker/baseline-wem": reader("baseline", 128, 1),
    "reranker/uni-mpr-no-wem": reader("uni", 128, 2, 1, wem=False),
    "reranker/uni-mpr": reader("uni", 128, 2, 1),
    "reranker/bi-mpr-no-wem": reader("bi", 128, 2, 2, wem=False),
    "reranker/bi-mpr": reader("bi", 128, 2, 2),
    "reranker/length-1": reader("uni", 64, 2, 1),
    "reranker/length-2": reader("uni", 64, 4, 1),
    "reranker/length-3": reader("uni", 128, 2, 1),
    "reranker/length-4": reader("bi", 64, 2, 2),
    "reranker/length-5": reader("bi", 64, 4, 4),
    "reranker/length-6": reader("bi", 128, 2, 2),
}


def settings(name):
    preset = Preset.read(CONFIGS / f"{name}.cfg")
    return dict_to_dot({**preset.config().interpolate(), "preset": preset.about()})


@pytest.mark.parametrize("name", PAPERS)
def test_a_preset_has_the_papers_numbers(name):
    found = settings(name)
    assert {key: found.get(key) for key in PAPERS[name]} == PAPERS[name]


def test_no_papers_preset_is_left_out():
    paths = [path for path in CONFIGS.rglob("*.cfg") if path.parent.name != "ablations"]
    names = {path.relative_to(CONFIGS).with_suffix("").as_posix() for path in paths}
    ours = {"cpu", "fast", "gpu", "reranker/cpu", "reranker/gpu", "aida/fine-tuning"}
    assert names - set(PAPERS) == ours


def test_pre_training_masks_and_warms_up_as_the_paper_does():
    assert (masking.TOKEN_RATE, masking.ENTITY_RATE, pretrain.WARM_UP_SHARE) == (0.15, 0.5, 0.1)


@pytest.mark.parametrize(
    ("name", "fragments", "epochs", "frozen"),
    [("setting-1", 8_800_000, 4, 1.5), ("setting-2", 2_400_000, 14, 3)],
)
def test_the_frozen_epochs_keep_their_share_at_any_length(name, fragments, epochs, frozen):
    config = Preset.read(CONFIGS / f"{name}.cfg").config().interpolate()
    assert config["training"]["max_steps"] == epochs * fragments / 40
    assert config["training"]["before_update"]["frozen_steps"] == frozen * fragments / 40
    assert (
        length.of_steps(config, epochs * 10)["training.before_update.frozen_steps"] == frozen * 10
    )


def test_a_run_with_a_prime_number_of_steps_is_still_scored_each_epoch():
    config = Preset.read(CONFIGS / "aida/setting-1.cfg").config().interpolate()
    fitted = length.of_steps(config, 1801)
    assert fitted["training.eval_frequency"] == 60
    assert fitted["training.max_steps"] % 60 == 0


def test_epochs_are_counted_on_the_corpus(demo_corpus):
    def steps(**more):
        overrides = {"paths.corpus": str(demo_corpus), "training.batcher.size": 1, **more}
        config = Preset.read(CONFIGS / "setting-2.cfg").config(overrides).interpolate()
        return length.of_epochs(config)["training.max_steps"]

    assert steps() == 14 * 86  # each of the training pages is one fragment
    assert steps(**{"corpora.train.keep.cap": 1}) < steps()


@pytest.mark.parametrize("path", sorted(CONFIGS.glob("**/ablations/*.cfg")), ids=lambda p: p.stem)
def test_an_ablation_changes_one_setting(path):
    default = dict_to_dot(load_config(path.parent.parent / "cpu.cfg"))
    settings = dict_to_dot(Preset.read(path).config())
    assert len([key for key in settings if settings[key] != default.get(key)]) == (
        not path.stem.startswith("bi-mpr")  # that is the default reader
    )


def write(folder, **texts):
    for name, text in texts.items():
        (folder / f"{name}.cfg").write_text(text)


def test_later_files_win_and_a_shared_ancestor_is_laid_once(tmp_path):
    write(
        tmp_path,
        base='[preset]\ntitle = "Base"\n[a]\nx = 1\ny = 1\nz = null\n[a.f]\n@misc = "f"\nold = 1',
        left='[preset]\nextends = ["base.cfg"]\n[a]\nx = 2\n[a.f]\n@misc = "g"\n[a.z]\nk = 1',
        right='[preset]\nextends = ["base.cfg"]\n[a]\ny = 3',
        both='[preset]\nextends = ["left.cfg", "right.cfg"]',
    )
    preset = Preset.read(tmp_path / "both.cfg")
    assert preset.config() == {"a": {"x": 2, "y": 3, "z": {"k": 1}, "f": {"@misc": "g"}}}
    assert preset.title == "both"


@pytest.mark.parametrize(
    ("extends", "cause"),
    [('["gone.cfg"]', "does not exist"), ('["mine.cfg"]', "itself"), ("cpu.cfg", "must be a list")],
)
def test_a_wrong_ancestor_is_named(tmp_path, extends, cause):
    write(tmp_path, mine=f"[preset]\nextends = {extends}")
    with pytest.raises(InputError, match=rf"mine\.cfg.*{cause}"):
        Preset.read(tmp_path / "mine.cfg")


@pytest.mark.parametrize("name", ["cpu", "gpu", "reranker/cpu", "reranker/gpu"])
def test_a_plain_config_reads_as_spacy_reads_it(name):
    path = CONFIGS / f"{name}.cfg"
    assert Preset.read(path).config().to_str() == load_config(path).to_str()


def test_a_printed_preset_is_whole():
    config = Preset.read(CONFIGS / "aida/setting-2.cfg").config()
    assert load_config_from_str(config.to_str(), interpolate=True) == config.interpolate()


@pytest.mark.parametrize(
    ("name", "used"),
    [
        ("bi-mpr", "gpu"),
        ("reranker/setting-1", "reranker/gpu"),
        ("reranker/ablations/frozen", "reranker/cpu"),
        ("ablations/frozen", "ablations/frozen"),
        ("cpux", "cpux"),
    ],
)
def test_a_name_that_only_the_other_component_has_leads_to_its_base(name, used):
    assert preset_or_base(CONFIGS / f"{name}.cfg") == CONFIGS / f"{used}.cfg"


def test_a_misspelt_section_is_named(tmp_path):
    write(tmp_path, mine="[component.linker]\nx = 1")
    with pytest.raises(InputError, match=r"(?s)mine\.cfg.*component"):
        Preset.read(tmp_path / "mine.cfg").config()
