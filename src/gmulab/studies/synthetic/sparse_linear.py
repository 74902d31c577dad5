"""Classes made of a few latent causes, with and without a shift in those causes: the GMU paper's Table 1."""

from pydantic import PositiveFloat

from gmulab.config.settings import StudySettings
from gmulab.studies.study import Catalog, Study
from gmulab.studies.synthetic.artifacts import comparisons, table
from gmulab.studies.synthetic.experiment import Experiment
from gmulab.studies.synthetic.planning import Planner
from gmulab.studies.synthetic.rows import SparseLinearRow

NAME = "sparse_linear"


class Settings(StudySettings, Experiment[SparseLinearRow]):
    pack_seconds: PositiveFloat


def plan(settings: Settings, catalog: Catalog) -> Study:
    measurements = list(Planner(NAME, settings.seeds, settings.pack_seconds).measurements(NAME, settings))
    caption = "In the ood rows, each latent is tested on the half of its range that training never saw."
    tests = comparisons("GMU(3)", settings.models, NAME, [row.setting for row in settings.rows])
    baselines = [model for model in settings.models if "GMU" not in model]
    for test, suffix in (("ood", ", shifted"), ("same", ", unshifted")):
        rows = [row.setting for row in settings.rows if row.test == test]
        tests += comparisons("GMU(3)", baselines, NAME, rows, suffix)
    subject = "sparse linear structure"
    return Study(subject.capitalize(), measurements, [table(1, subject, caption, NAME, settings)], tests)
