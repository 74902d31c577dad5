"""The settings and the plan of the study `bridge`."""

from gmulab.engine.calls import call
from gmulab.studies.study import Artifact, Catalog, Study
from gmulab.studies.subspaces.bridge.planning import measurements
from gmulab.studies.subspaces.bridge.settings import Settings


def plan(settings: Settings, catalog: Catalog) -> Study:
    subspaces = settings.subspaces
    images = settings.images
    artifacts = [
        Artifact(
            "bridge",
            "figure",
            call(
                f"{__package__}.figures:bridge",
                base=subspaces.union.coordinates,
                sweeps=subspaces.sweeps(),
                target=subspaces.targets[-1],
                datasets=images.datasets,
            ),
            "The bridge: what each kind of layer needs",
            "Above, the least width and the fewest parameters, frozen ones included, that reach a test accuracy on "
            "unions of K subspaces of rank r in d dimensions: the median and range over seeds. GMUs there are given "
            "the true rank. Below, test accuracy on images. SVD fits each class by a singular value decomposition.",
        ),
        Artifact(
            "bridge_table",
            "table",
            call(
                f"{__package__}.tables:needed_table",
                subspace_targets=subspaces.targets,
                image_targets=images.targets,
            ),
            "The bridge: width / parameters needed for a test accuracy",
            "Each cell gives the least width tried that reaches the target, then the fewest parameters, frozen ones "
            "included. Both are the median over seeds, or the upper of the two middle ones. Frozen GMUs have random "
            "subspaces, and SVD sets each class's GMU from the singular vectors of its data. "
            'A cell with ">" gives the largest size tried, at which half of the seeds or more still fell short.',
        ),
        Artifact(
            "bridge_initialiser",
            "figure",
            call(f"{__package__}.initialiser:figure"),
            "Does the SVD initialiser speed up training?",
            "The same GMU network, batches and training settings, from two starting points. The SVD start comes from "
            "singular value decompositions of the training images.",
        ),
    ]
    return Study("The bridge between the papers", measurements(settings, catalog), artifacts)
