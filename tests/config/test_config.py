import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from snakemake.cli import parse_config
from snakemake.common.configfile import load_configfile

from gmulab.config.load import load_config, scale_names
from gmulab.config.overlays import read_overlay, with_names_as_written
from gmulab.errors import GmulabError
from gmulab.studies.plan import Plan

ROOT = Path(__file__).parents[2]


@pytest.fixture
def config(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return shutil.copytree(ROOT / "config", tmp_path / "config")


@pytest.mark.parametrize(
    ("file", "text", "message"),
    [
        ("config.yaml", "mirror: []", 'config.yaml: unknown key "mirror" (did you mean "mirrors"?)'),
        ("config.yaml", "scale: papr", 'config.yaml: unknown scale "papr" (did you mean "paper"?)'),
        ("config.yaml", "cluster: {acount: x}", 'unknown key "cluster.acount" (did you mean "account"?)'),
        ("config.yaml", "exclude: [irs]", 'unknown dataset "irs" (did you mean "iris"?)'),
        ("config.yaml", "studies: {tabulr: {}}", 'unknown study "tabulr" (did you mean "tabular"?)'),
        ("config.yaml", "studies: {tabular: 3}", 'config.yaml: "studies.tabular'),
        ("config.yaml", "studies: {tabular: {models: [gmu_z]}}", '"studies.tabular.models.0": unknown model "gmu_z"'),
        ("config.yaml", "studies: {tabular: {datasets: [iris, iris]}}", '"iris" is listed twice'),
        ("config.yaml", "datasets: {mine: {kind: sklern}}", 'the dataset "mine" has the unknown kind "sklern"'),
        ("config.yaml", "seeds: 1\nseeds: 2", 'config.yaml, line 2: found duplicate key "seeds"'),
        ("config.yaml", "cluster: {<<: {threads: 1}, account: a, account: b}", 'found duplicate key "account"'),
        ("config.yaml", "seeds: [", "config/config.yaml: while parsing"),
        ("config.yaml", "- scale", "config/config.yaml: the file must hold keys and values"),
        ("scales/demo.yaml", "seeds: 0", 'config/scales/demo.yaml: "seeds": it cannot be 0'),
        ("config.yaml", "seeds: [1, -1]", '"seeds": it cannot be [1, -1]'),
        ("config.yaml", "seeds: [3, 3]", '"3" is listed twice'),
        (
            "scales/demo.yaml",
            "seeds: 1\nstudies: {tabular: {training: {learning_rate: -1}}}",
            'config/scales/demo.yaml: "studies.tabular.training.learning_rate" cannot be -1',
        ),
        ("studies/tabular.yaml", "scales: {dmeo: {}}", 'tabular.yaml: unknown scale "dmeo"'),
        ("studies/unwritten.yaml", "", "as in plan: unwritten:plan"),
    ],
)
def test_a_mistake_is_named_with_its_file_and_key(config, file, text, message):
    (config / file).write_text(text)
    with pytest.raises(GmulabError, match=re.escape(message)):
        load_config()


def test_later_layers_win_key_by_key(config):
    (config / "config.yaml").write_text("seeds: 7\nstudies: {tabular: {training: {epochs: 9, batch_size: 8}}}")
    study = load_config({"studies": {"tabular": {"training": {"epochs": "11"}}}}).studies["tabular"]
    assert (study.seeds, study.training.epochs, study.training.batch_size) == (7, 11, 8)
    assert study.training.class_weights


def test_an_excluded_dataset_takes_its_runs_with_it(config):
    def datasets(**overrides):
        plan = Plan(load_config({"scale": "smoke", "only": "tabular", **overrides}))
        return {name for task in plan.schedule.tasks.values() for name in task.datasets}

    assert datasets() - datasets(exclude=["iris"]) == {"iris"}


def test_the_machines_settings_change_no_digest(config):
    here = {"threads": 3, "device": "cpu", "mirrors": ["x"], "checkpoint_seconds": 1, "cluster": {"account": "a"}}
    there, usual = Plan(load_config({**here, "pack_seconds": 1})), Plan(load_config())
    assert list(there.schedule.tasks) == list(usual.schedule.tasks)
    assert [step.call for step in there.steps] == [step.call for step in usual.steps]


def test_every_scale_plans_without_the_numerical_libraries():
    assert scale_names() == ["demo", "paper", "recorded", "smoke", "workstation"]
    script = (
        "import sys; import gmulab.engine.flow; from gmulab.studies.plan import Project;"
        "jobs = [Project({}).schedule(scale).job_of for scale in ('demo', 'paper', 'smoke', 'workstation')];"
        "print(len(jobs), *{'torch', 'numpy', 'pandas', 'matplotlib'} & set(sys.modules))"
    )
    assert subprocess.run([sys.executable, "-c", script], cwd=ROOT, capture_output=True, text=True).stdout == "4\n"


def test_where_a_file_comes_from_changes_no_digest(config):
    def digests(url, path):
        Path(path).write_text("a,b\n1,2\n")
        datasets = {"cifar10": {"urls": [url]}, "mine": {"kind": "table", "path": path, "target": "b"}}
        sources = load_config({"datasets": datasets}).sources
        return [sources[name].task(name).digest for name in datasets]

    assert digests("https://one.example", "one.csv") == digests("https://two.example", "two.csv")


def test_a_list_of_seeds_plans_those_of_the_runs_that_a_count_would():
    def planned(seeds):
        overrides = {"scale": "smoke", "studies": {name: {"seeds": seeds} for name in load_config().studies}}
        return Plan(load_config(overrides)).schedule.tasks

    listed, counted = planned(["2", 0]), planned(3)
    wanted = {folder for folder, task in counted.items() if task.name.seed in (0, 2)}
    assert {folder for folder, task in listed.items() if task.name.seed is not None} == wanted
    assert {tuple(task.params["trials"]) for task in listed.values() if "trials" in task.params} == {(2, 0)}


def test_a_gpu_type_that_the_plugin_would_refuse_stops_only_cluster_runs(monkeypatch):
    overrides = {"cluster": {"gpu_type": "a100-80gb"}}
    load_config(overrides)
    monkeypatch.setenv("GMULAB_CLUSTER", "1")
    with pytest.raises(GmulabError, match=r"cluster\.gpu_type.* set gpu_partition"):
        load_config(overrides)


def test_a_file_is_read_as_snakemake_reads_a_configfile(tmp_path):
    file = tmp_path / "mine.yaml"
    file.write_text("a: &a {x: no, y: 089, z: 1e3}\nb: {c: &c {<<: *a, w: on, x: y}}\nd: {<<: *c}")
    assert json.dumps(read_overlay(file).values) == json.dumps(load_configfile(file))


@pytest.mark.parametrize("key", ["account", "partition", "gpu_partition", "gpu_type"])
@pytest.mark.parametrize("name", ["0123", "2024_01", "123", "0x1F", "1.10", "no", "true"])
def test_a_slurm_name_is_kept_as_written(config, monkeypatch, key, name):
    monkeypatch.setenv("GMULAB_CLUSTER", "1")
    file = config / "config.yaml"
    file.write_text(f"cluster:\n  {key}: '{name}'")
    for overrides in ({}, load_configfile(file), parse_config([f"cluster={{{key}: {name}}}"])):
        assert getattr(load_config(overrides).settings.cluster, key) == name
    file.write_text(f"cluster:\n  {key}: {name}")
    for overrides in ({}, with_names_as_written(load_configfile(file), [file])):
        assert getattr(load_config(overrides).settings.cluster, key) == name
    file.write_text(f"cluster:\n  <<: {{{key}: {name}}}")
    with pytest.raises(GmulabError, match=rf"cluster\.{key}.* Put it in quotes"):
        load_config()


def test_the_other_keys_of_a_cluster_still_get_their_types_from_the_command_line():
    overrides = parse_config(["cluster={account: null, threads: 2, cpu_only: true}"])
    cluster = load_config(overrides).settings.cluster
    assert (cluster.account, cluster.threads, cluster.cpu_only) == (None, 2, True)


def test_a_list_of_accounts_is_refused_rather_than_cut(monkeypatch):
    monkeypatch.setenv("GMULAB_CLUSTER", "1")
    with pytest.raises(GmulabError, match="Name one account"):
        load_config({"cluster": {"account": "a,b"}})
