"""What do learned subspaces save over random features? The experiment that joins the two papers."""

from gmulab.studies.study import Artifact, Catalog, Study
from gmulab.studies.subspaces.bridge.planning import measurements
from gmulab.studies.subspaces.bridge.settings import Settings

_HERE = "gmulab.studies.subspaces.bridge"


def plan(settings: Settings, catalog: Catalog) -> Study:
    subspaces, images = settings.subspaces, settings.images
    sweeps = {"base": subspaces.union.coordinates, "sweeps": subspaces.sweeps()}
    artifacts = [
        Artifact(
            "bridge",
            "figure",
            f"{_HERE}.figures:bridge",
            "The bridge: what each kind of layer needs",
            "Above, the least width and the fewest parameters, frozen ones included, that reach a test accuracy on "
            "unions of subspaces: the median and range over seeds. GMUs there are given the true rank. "
            "Below, test accuracy on images.",
            {**sweeps, "target": subspaces.targets[-1], "datasets": images.datasets},
        ),
        Artifact(
            "bridge_table",
            "table",
            f"{_HERE}.tables:needed_table",
            "The bridge: width / parameters needed for a test accuracy",
            "Each cell is the median over seeds, or the upper of the two middle ones. "
            'A cell with ">" gives the largest size tried, at which half of the seeds or more still fell short.',
            {"subspace_targets": subspaces.targets, "image_targets": images.targets},
        ),
        Artifact(
            "bridge_initialiser",
            "figure",
            f"{_HERE}.initialiser:figure",
            "Does the SVD initialiser speed up training?",
            "The same GMU network, batches and training settings, from two starting points.",
        ),
    ]
    return Study("The bridge between the papers", measurements(settings, catalog), artifacts)
