"""What the image studies plan, and small plans carried out in this process."""

from collections import Counter
from pathlib import Path

import pytest

from gmulab.config.load import load_config
from gmulab.errors import GmulabError
from gmulab.frames import read_csv
from gmulab.studies.plan import Plan
from tests.running import carry_out, tasks
from tests.vision.formats import WRITERS

STUDIES = ["vision", "transfer", "vision_ablation"]
NONE = dict.fromkeys(["mnist", "fashion_mnist", "smallnorb", "cifar10"])


def plan(scale, only=("vision",), experiments=None, **keys):
    studies = {"vision": {"experiments": experiments or {}}}
    return Plan(load_config({"scale": scale, "only": list(only), "studies": studies, **keys}))


def measured(plan, *artifacts):
    carry_out(plan, *artifacts)
    return read_csv(Path("results", plan.scale, "vision/metrics.csv"))


def test_the_paper_scale_trains_each_model_on_each_dataset_with_each_seed_once():
    runs = Counter(task.name[1:3] for task in tasks(plan("paper", STUDIES), "train"))
    assert set(runs.values()) == {5}
    # The ablation's 16 first layers include the three MNIST networks, which the other two studies share.
    per_dataset = Counter(dataset for dataset, _ in runs)
    assert per_dataset == {"mnist": 16, "fashion_mnist": 3, "smallnorb": 5, "cifar10": 5, "svhn": 3}


def test_the_paper_scale_regenerates_only_what_was_never_released():
    paper = plan("paper")
    assert {name for task in tasks(paper, "corrupt") for name in task.datasets} == {"fashion_mnist"}
    assert {"mnist_c", "cifar10_c", "cluttered_norb"} < {task.name.dataset for task in tasks(paper, "data")}


def test_transfer_shares_its_runs_at_the_workstation_scale_too():
    names = [task.name for task in tasks(plan("workstation", ["vision", "transfer"]), "train")]
    assert len(names) == len(set(names))


def test_the_demo_adapts_three_models_to_ten_corruptions_with_no_download():
    demo = plan("demo", STUDIES)
    adapted = {tuple(task.labels.values()) for task in tasks(demo, "evaluate") if "momentum" in task.params}
    assert len(adapted) == 3 * 3 * 11 and [task.name.dataset for task in tasks(demo, "data")] == ["mnist_5k"]


def test_a_new_corruption_adds_scores_and_no_runs():
    few, more = (plan("demo", experiments={"mnist": {"corruptions": names}}) for names in (["fog"], ["fog", "zigzag"]))
    for rule, added in (("train", 0), ("corrupt", 1), ("evaluate", 3 * 3 * 2)):
        before, after = ({task.digest for task in tasks(each, rule)} for each in (few, more))
        assert before <= after and len(after - before) == added


def test_transfer_tests_each_network_on_both_datasets_in_its_own_shape():
    seen = {
        (task.labels["dataset"], *task.params["splits"], tuple(data.params["shape"] or ()), *run.params["hooks"])
        for task in tasks(plan("paper", ["transfer"]), "evaluate")
        for run, data in [task.inputs.values()]
    }
    assert seen == {
        ("svhn", "train=svhn", (), "augment"),
        ("mnist", "train=svhn", (3, 32, 32), "augment"),
        ("mnist", "train=mnist", ()),
        ("svhn", "train=mnist", (1, 28, 28)),
    }


def test_the_ablation_crosses_unit_normalisation_and_dither():
    runs = tasks(plan("smoke", ["vision_ablation"]), "train")
    layers = {
        (is_gmu, "unit" in o and o.get("normalize", True), o.get("dither", "unit" in o) > 0, in_eval)
        for o in (task.params["model"]["options"] for task in runs)
        for is_gmu in ["unit" in o and o["unit"]["class"].endswith(":GMUConv2d")]
        for in_eval in [o.get("dither_in_eval", True)]
    }
    dithers = [(False, True), (True, False), (True, True)]
    assert layers == {(gmu, normal, *dither) for gmu in (0, 1) for normal in (0, 1) for dither in dithers}


@pytest.mark.parametrize(
    ("experiments", "message"),
    [
        ({"fashion_mnist": {"corruptions": ["fogg"]}}, 'did you mean "fog"'),
        ({"mnist": {"corruptions": ["fogg"]}}, 'did you mean "fog"'),
        ({"cifar10": {"released": None, "corruptions": ["frost"]}}, "released archive"),
        ({"cifar10": {"dataset": "cifar10_sample"}}, "is made from cifar10, not from cifar10_sample"),
        ({"smallnorb": {"released": None, "corruptions": ["fog"]}}, 'needs a "suite"'),
        ({"mnist": {"dataset": "fashion_mnist"}}, "two experiments"),
        ({"fashion_mnist": {"dataset": "mnist_c"}}, "cannot use"),
        ({"mnist": {"models": ["gmu_s"]}}, "does not take images"),
        ({"mnist": {"adaptation": {"momentum": 9}}}, "adaptation.momentum"),
    ],
)
def test_impossible_settings_stop_the_plan(experiments, message):
    with pytest.raises(GmulabError, match=message):
        plan("paper", experiments=experiments)


def test_the_identity_corruption_scores_exactly_as_the_clean_set(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    toy = {"models": ["gmu_cnn"], "corruptions": ["identity", "glass_blur"], "train_rows": 200, "test_rows": 50}
    metrics = measured(plan("smoke", experiments=NONE | {"mnist": toy}, seeds=1))
    scores = metrics.pivot(index="metric", columns="setting", values="value")
    assert "accuracy_tta" in scores.index and scores["identity"].equals(scores["clean"])
    assert scores.loc["accuracy", "clean"] != scores.loc["accuracy", "glass_blur"]
    assert set(metrics[metrics["setting"] == "glass_blur"]["source"]) == {"regenerated"}


def test_released_sets_are_scored_and_labelled_and_an_excluded_dataset_is_not_run(
    sources, publish, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    served = ("smallnorb", "cluttered_norb", "cifar10", "cifar10_c")
    datasets = {name: publish(name, WRITERS[name](sources[name])[0]) for name in served}
    tiny = {"width": 2, "training": {"epochs": 1}}
    experiments = NONE | {
        "mnist": {},
        "smallnorb": {**tiny, "models": ["gmu1_degree2_norb_cnn"]},
        "cifar10": {**tiny, "models": ["vgg16", "gmu3_vgg16"], "corruptions": ["fog", "frost"], "test_rows": 4},
    }
    small = plan("paper", experiments=experiments, datasets=datasets, exclude=["mnist"], seeds=1)
    metrics = measured(small, "gmu_table4", "gmu_table5", "gmu_table8", "vision_corruptions", "vision_first_layer")

    labelled = {tuple(row) for row in metrics[["dataset", "setting", "source"]].to_numpy()}
    corrupted = {("smallnorb", "clutter"), ("cifar10", "fog"), ("cifar10", "frost")}
    assert labelled == {(*each, "released") for each in corrupted} | {(d, "clean", "") for d, _ in corrupted}
    table4, table5, table8 = (Path(f"figures/paper/gmu_table{n}.md").read_text() for n in (4, 5, 8))
    assert "Not run: Fashion-MNIST; MNIST." in table4 and "| not run |" not in table4
    assert "4 test images, released corruptions" in table4
    assert "not run" in table5 and "Not run: MNIST." in table8
    assert "GMU(3)-VGG, batch norm against VGG-16, adapted" in table8
    assert set(read_csv(Path("figures/paper/vision_corruptions.csv"))["severity"]) == {1, 5}


def test_adaptation_can_use_fewer_images_than_the_plain_scores_and_says_so(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    mnist = {"models": ["cnn"], "corruptions": ["fog"], "adaptation": {"rows": 7}}
    metrics = measured(plan("smoke", experiments=NONE | {"mnist": mnist}), "gmu_table5")
    plain, adapted = (metrics[metrics["metric"] == name] for name in ("accuracy", "accuracy_tta"))
    assert set(plain["subset"]) == {"40 training and 10 test images"}
    assert set(adapted["subset"]) == {"40 training and 7 test images for adaptation"}
    # Scores out of seven and out of ten meet only at 0 and 1.
    for scores, images in ((plain["value"], 10), (adapted["value"], 7)):
        assert list(scores * images) == pytest.approx(list((scores * images).round())) and (scores % 1).any()
    assert "7 test images for adaptation" in Path("figures/smoke/gmu_table5.md").read_text()


def test_the_mean_of_one_corruption_is_that_corruptions_score(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    arms = dict.fromkeys(["gmu", "convolution_augmix", "gain_control_augmix"])
    study = {"arms": arms, "experiments": {"cifar10": {"corruptions": ["fog"]}}}
    one = Plan(load_config({"scale": "smoke", "only": ["robust_layer"], "studies": {"robust_layer": study}}))
    carry_out(one, "robust_layer", "robust_layer_summary")
    metrics = read_csv(Path("results/smoke/robust_layer/metrics.csv")).query("setting == 'fog'")
    for name in "robust_layer", "robust_layer_summary":
        means = read_csv(Path(f"figures/smoke/{name}.csv")).query("setting == 'mean'")
        assert dict(means[["model", "mean"]].values) == dict(metrics[["model", "value"]].values)
    assert "not run" not in Path("figures/smoke/robust_layer.md").read_text()
