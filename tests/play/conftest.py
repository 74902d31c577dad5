from contextlib import chdir

import pytest
import yaml

from gmulab.config.load import load_config
from gmulab.config.project import lay_out
from gmulab.play.lineup import of_scale
from gmulab.studies.plan import Plan
from tests.running import carry_out


@pytest.fixture(scope="session")
def project(tmp_path_factory):
    """A project whose only runs are the smoke scale's grey and colour networks."""
    lay_out(folder := tmp_path_factory.mktemp("play") / "project")
    few = {"adaptation": None, "corruptions": ["fog"]}
    experiments = {"mnist": few, "fashion_mnist": None, "smallnorb": None, "cifar10": few | {"models": ["vgg16"]}}
    settings = {"scale": "smoke", "only": ["vision"], "studies": {"vision": {"seeds": 1, "experiments": experiments}}}
    (folder / "config/config.yaml").write_text(yaml.safe_dump(settings))
    with chdir(folder):
        carry_out(Plan(load_config()))
    return folder


@pytest.fixture(scope="session")
def lineups(project):
    with chdir(project):
        return of_scale(None)
