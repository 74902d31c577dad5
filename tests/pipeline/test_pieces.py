"""`gmulab record --add`: a study that is run in pieces is recorded as if it had been run at once."""

import json
import shutil
from pathlib import Path

import pytest
import yaml

from gmulab.config.load import load_config
from gmulab.engine.metrics import collect, read_provenance, row_sources
from gmulab.engine.paths import RECORD
from gmulab.errors import GmulabError
from gmulab.runs.recording import record_studies
from gmulab.runs.trace import trace
from gmulab.storage import write_document
from gmulab.studies.plan import Plan

RECORDED = Path("results/recorded/vision")
GREY = {"mnist": None, "fashion_mnist": None}
OTHERS = {"smallnorb": None, "cifar10": None}


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Gathers a study's planned metrics as Snakemake would, from records that hold one made-up score each."""
    monkeypatch.chdir(tmp_path)

    def run(commit="a", scale="smoke", study="vision", exclude=(), **settings):
        config = load_config({"scale": scale, "only": [study], "exclude": exclude, "studies": {study: settings}})
        step = Plan(config).metrics[study]
        for source in step.call["options"]["sources"]:
            row = {"metric": Path(source["folder"]).name, "value": 0.1 + 0.2}
            made = {"commit": commit, "processor": "any", "seconds": 1, "finished": commit, "content": ""}
            empty = {key: {} for key in ("versions", "notes", "inputs", "read", "generated", "params")}
            write_document(Path(source["folder"], RECORD), {"rows": [row], **made, **empty})
        write_document(Path(step.provenance), collect(**step.call["options"]))
        return Path("results", scale, study)

    return run


def add(scale="smoke", study="vision"):
    record_studies(scale, [study], replace=False, add=True)


@pytest.mark.parametrize("pieces", [(GREY, OTHERS), (OTHERS, GREY)])
def test_pieces_in_any_order_give_the_record_of_one_run(run, pieces):
    for commit, left_out in zip("ab", pieces, strict=True):
        run(commit, experiments=left_out)
        add()
    whole = run()
    assert (RECORDED / "metrics.csv").read_bytes() == (whole / "metrics.csv").read_bytes()
    ours, theirs = read_provenance(RECORDED), read_provenance(whole)
    assert all(ours[key] == theirs[key] for key in ("settings", "sources", "seconds", "exclude"))
    assert sorted(map(str, ours["differences"])) == sorted(map(str, theirs["differences"]))
    assert (ours["commits"], ours["finished"]) == (["a", "b"], "b")


def test_the_projects_one_seed_of_the_papers_protocol_can_be_completed(run):
    root, held = Path(__file__).parents[2], Path("results/recorded/vision-paper")
    shutil.copytree(root / held, held)
    before = (held / "metrics.csv").read_text().splitlines()
    declared = yaml.safe_load((root / "config/recorded_paper.yaml").read_text())["studies"]["vision"]
    run("b", "paper", **declared | {"seeds": [31, 32]})
    add("paper")
    made = read_provenance(held)
    assert (made["awaited"], made["settings"]["seeds"]) == ({}, [30, 31, 32])
    assert [(piece["seeds"], "patch" in piece) for piece in made["pieces"]] == [([30], True), ([31, 32], False)]
    assert (held / "metrics.csv").read_text().splitlines()[: len(before)] == before


def test_an_experiment_that_is_run_again_replaces_its_rows_and_its_provenance(run):
    run("a", experiments=OTHERS)
    add()
    for commit, changes in (("b", {"seeds": [3]}), ("c", {"seeds": [7, 8], "dataset": "toy_stereo"})):
        run(commit, experiments=GREY | OTHERS | {"cifar10": changes})
        add()
    rows = [line.split(",") for line in (RECORDED / "metrics.csv").read_text().splitlines()[1:]]
    assert {row[1] for row in rows} == {"toy_grey", "toy_grey_other", "toy_stereo"}
    assert {row[4] for row in rows if row[1] == "toy_stereo"} == {"7", "8"}
    assert read_provenance(RECORDED)["commits"] == ["a", "c"]
    assert load_config({"scale": "recorded"}).studies["vision"].experiments["cifar10"].seeds == (7, 8)


def test_a_piece_can_leave_datasets_out_with_exclude(run):
    before = (run() / "metrics.csv").read_bytes()
    add()
    run("b", exclude=["toy_grey", "toy_stereo"])
    add()
    assert (RECORDED / "metrics.csv").read_bytes() == before
    assert read_provenance(RECORDED)["exclude"] == []


def test_a_record_from_before_rows_had_sources_takes_a_piece_and_is_traced(run):
    run("a", experiments=OTHERS)
    add()
    made = json.loads((RECORDED / "metrics.json").read_text())
    write_document(RECORDED / "metrics.json", {key: made[key] for key in made.keys() - {"sources", "kept"}})
    new = run("b", experiments=GREY)
    add()
    assert read_provenance(RECORDED)["sources"][1:] == read_provenance(new)["sources"]
    assert "The runs themselves are not in this folder" in "".join(trace(RECORDED / "metrics.csv", [2]))


@pytest.mark.parametrize(
    ("second", "message"),
    [
        ({"seeds": 9, "experiments": GREY}, '"seeds" is .* in the record, and 9 in the new run'),
        ({"experiments": GREY | {"cifar10": {"dataset": "toy_grey"}}}, "of another name"),
    ],
)
def test_pieces_that_do_not_fit_are_refused_and_the_record_is_kept(run, second, message):
    run(experiments=OTHERS)
    add()
    before = {file: file.read_bytes() for file in RECORDED.iterdir()}
    scale = run("b", **second).parts[1]
    with pytest.raises(GmulabError, match=message):
        add(scale)
    assert {file: file.read_bytes() for file in RECORDED.iterdir()} == before


PLAIN = dict.fromkeys(("convolution", "gmu", "gain_control"))
MIXED = dict.fromkeys(("convolution_augmix", "gain_control_augmix"))


@pytest.mark.parametrize("pieces", [(PLAIN, MIXED), (MIXED, PLAIN), (PLAIN, PLAIN, MIXED)])
def test_arms_in_any_order_give_the_record_of_one_run(run, pieces):
    for commit, left_out in zip("abc", pieces, strict=False):
        run(commit, study="robust_layer", arms=left_out)
        add(study="robust_layer")
    record, whole = RECORDED.with_name("robust_layer"), run(study="robust_layer")
    assert (record / "metrics.csv").read_bytes() == (whole / "metrics.csv").read_bytes()
    ours, theirs = read_provenance(record), read_provenance(whole)
    assert all(ours[key] == theirs[key] for key in ("settings", "sources", "seconds"))
    assert sorted(map(str, ours["differences"])) == sorted(map(str, theirs["differences"]))
    assert ours["commits"] == list("abc"[: len(pieces)][-2:])


@pytest.mark.parametrize(
    ("second", "message"),
    [
        ({"arms": PLAIN, "experiments": {"cifar10": {"width": 3}}}, '"cifar10" is .* in the record'),
        ({"arms": {"gmu": {"augmix": True}}}, '"gmu" is .* in the record'),
    ],
)
def test_arms_that_were_trained_differently_are_not_joined(run, second, message):
    run(study="robust_layer", arms=MIXED)
    add(study="robust_layer")
    run("b", study="robust_layer", **second)
    with pytest.raises(GmulabError, match=message):
        add(study="robust_layer")


def test_only_a_study_of_experiments_has_pieces(run):
    run(study="vision_ablation")
    add(study="vision_ablation")
    with pytest.raises(GmulabError, match="not made of experiments"):
        add(study="vision_ablation")
    with pytest.raises(GmulabError, match="--add needs the name of a study"):
        record_studies("smoke", [], replace=False, add=True)


SCALE = {"study": "vision_scale"}
DECLARED = [3, 4, 5]
OTHER_DATASET = {
    "mnist": None,
    "cifar10": {
        "dataset": "toy_colour",
        "models": ["vgg16", "gmu3_vgg16"],
        "suite": "cifar",
        "training": {"epochs": 1},
    },
}


def seed_pieces(run, *pieces):
    """A record of one experiment with the declared seeds, to which a second is added in `pieces` of its seeds."""
    for commit, seeds in zip("abcd", (DECLARED, *pieces), strict=False):
        run(commit, seeds=seeds, experiments={} if commit == "a" else OTHER_DATASET, **SCALE)
        add(**SCALE)
    return RECORDED.with_name("vision_scale")


def traced_rows(folder):
    rows = (folder / "metrics.csv").read_text().splitlines()[1:]
    return sorted(zip(rows, row_sources(read_provenance(folder), len(rows)), strict=True))


@pytest.mark.parametrize(
    ("pieces", "commits"),
    [(([3], [4, 5]), "abc"), (([5], [3], [4]), "abcd"), (([4], [4, 5], [3]), "acd"), (([4], DECLARED), "ac")],
)
def test_seeds_in_any_order_give_the_record_of_one_run(run, pieces, commits):
    record = seed_pieces(run, *pieces)
    whole = run(seeds=DECLARED, experiments={"cifar10": OTHER_DATASET["cifar10"]}, **SCALE)
    assert traced_rows(record) == traced_rows(whole)
    ours, theirs = read_provenance(record), read_provenance(whole)
    assert all(ours[key] == theirs[key] for key in ("settings", "seconds"))
    assert sorted(map(str, ours["differences"])) == sorted(map(str, theirs["differences"]))
    assert (ours["commits"], ours["awaited"]) == (list(commits), {})


def test_a_record_awaits_the_seeds_that_no_piece_has_brought(run):
    record = seed_pieces(run, [4])
    assert read_provenance(record)["awaited"] == {"toy_colour": [3, 5]}
    run("c", seeds=[3], **SCALE)
    add(**SCALE)
    assert read_provenance(record)["awaited"] == {"toy_colour": [3, 5]}
    assert read_provenance(record)["commits"] == ["a", "b", "c"]


@pytest.mark.parametrize(
    ("seeds", "width", "message"),
    [([5, 6], 64, '"seeds" is .* in the record'), ([5], 8, '"cifar10" is .* in the record')],
)
def test_seeds_that_were_not_declared_or_were_trained_differently_are_refused(run, seeds, width, message):
    seed_pieces(run, [3])
    run("c", seeds=seeds, experiments={"mnist": None, "cifar10": OTHER_DATASET["cifar10"] | {"width": width}}, **SCALE)
    with pytest.raises(GmulabError, match=message):
        add(**SCALE)


def test_arms_are_not_split_by_seed(run):
    run(study="robust_layer", seeds=DECLARED)
    add(study="robust_layer")
    run(study="robust_layer", seeds=[4])
    with pytest.raises(GmulabError, match='"seeds" is'):
        add(study="robust_layer")


SYNTHETIC = {"study": "synthetic"}
LISTED = ["tree", "polynomial", "gaussian"]


@pytest.mark.parametrize("first", [LISTED, None])
def test_a_listed_experiment_is_replaced_with_its_settings(run, first):
    asked = {"experiments": first} if first else {}
    run("a", tree={"width": 5}, **asked, **SYNTHETIC)
    add(**SYNTHETIC)
    run("b", experiments=["polynomial"], polynomial={"width": 3}, **SYNTHETIC)
    add(**SYNTHETIC)
    whole = run(tree={"width": 5}, polynomial={"width": 3}, **asked, **SYNTHETIC)
    record = RECORDED.with_name("synthetic")
    assert (record / "metrics.csv").read_bytes() == (whole / "metrics.csv").read_bytes()
    ours, theirs = read_provenance(record), read_provenance(whole)
    assert all(ours[key] == theirs[key] for key in ("settings", "sources"))
    assert sorted(map(str, ours["differences"])) == sorted(map(str, theirs["differences"]))
    assert ours["commits"] == ["a", "b"]


def test_listed_experiments_add_up_but_are_not_split_by_seed(run):
    for name in LISTED:
        run(experiments=[name], seeds=DECLARED, **SYNTHETIC)
        add(**SYNTHETIC)
    whole = run(experiments=LISTED, seeds=DECLARED, **SYNTHETIC)
    assert traced_rows(RECORDED.with_name("synthetic")) == traced_rows(whole)
    assert list(load_config({"scale": "recorded"}).studies["synthetic"].experiments) == LISTED
    run(experiments=["tree"], seeds=[4], **SYNTHETIC)
    with pytest.raises(GmulabError, match='"seeds" is'):
        add(**SYNTHETIC)


def test_a_table_can_be_added_to_a_study_of_tables_if_it_was_trained_alike(run):
    for commit, table in zip("ab", ["iris", "wine"], strict=True):
        run(commit, study="tabular", datasets=[table])
        add(study="tabular")
    recorded = Path("results/recorded/tabular")
    whole = run(study="tabular")
    assert (recorded / "metrics.csv").read_bytes() == (whole / "metrics.csv").read_bytes()
    ours, theirs = read_provenance(recorded), read_provenance(whole)
    assert all(ours[key] == theirs[key] for key in ("settings", "sources", "datasets"))
    assert sorted(map(str, ours["differences"])) == sorted(map(str, theirs["differences"]))

    run(study="tabular", datasets=["digits"], training={"epochs": 3})
    with pytest.raises(GmulabError, match='"training" is'):
        add(study="tabular")
