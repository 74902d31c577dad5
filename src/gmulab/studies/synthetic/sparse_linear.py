"""Classes made of a few latent causes, with and without a shift in those causes: the GMU paper's Table 1."""

from gmulab.config.settings import StudySettings
from gmulab.engine.calls import call
from gmulab.studies.study import Artifact, Catalog, Study
from gmulab.studies.synthetic.artifacts import against_baselines, comparisons, table
from gmulab.studies.synthetic.experiment import Experiment
from gmulab.studies.synthetic.networks import role_of
from gmulab.studies.synthetic.planning import measurements
from gmulab.studies.synthetic.rows import SparseLinearRow

NAME = "sparse_linear"


class Settings(StudySettings, Experiment[SparseLinearRow]):
    """This study has a single experiment, so the experiment's keys are at the top level of its settings."""


def plan(settings: Settings, catalog: Catalog) -> Study:
    tasks = [] if catalog.recorded else list(measurements(NAME, NAME, settings, settings.seed_list))
    caption = (
        "The inputs have d dimensions, and noise of deviation σ. Each class mixes its own few of the latent causes, "
        "up to the number under “most active”. In the shifted rows, each latent is tested on the half of its range "
        "that training never saw."
    )
    tests = comparisons("GMU(3)", settings.models, NAME, [row.setting for row in settings.rows])
    for test, suffix in (("ood", ", shifted"), ("same", ", unshifted")):
        rows = [row.setting for row in settings.rows if row.test == test]
        tests += against_baselines("GMU(3)", settings.models, NAME, rows, suffix)
    subject = "sparse linear structure"
    shown = [model for model in settings.models if model == "GMU(3)" or role_of(model) != "gmu"]
    shown += ["PCA per class"] * settings.class_pca
    glance = Artifact(
        "sparse_linear_summary",
        "figure",
        call(f"{__package__}.summary:summary", models=shown),
        "Accuracy with and without a shift in the causes",
        "Each bar is the mean over the rows of Table 1. GMU(3) has one unit of order 3 for each class, and PCA is "
        "principal component analysis. MLP has one hidden layer, R-[a,b] adds a + b residual blocks to it, and "
        "Quadratic squares its units. Networks marked (norm.) standardise their inputs.",
    )
    return Study(subject.capitalize(), tasks, [glance, table(1, subject, caption, NAME, settings)], tests)
