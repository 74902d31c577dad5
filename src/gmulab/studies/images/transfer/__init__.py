"""Networks trained on one dataset and tested unchanged on another: the GMU paper's Table 2."""

from itertools import product

from gmulab.config.settings import StudySettings
from gmulab.studies.images.bench import CONTROL, RULE, Bench, selection_of
from gmulab.studies.images.settings import ImageModels, Setup
from gmulab.studies.study import Artifact, Catalog, Study


class Domain(Setup):
    models: ImageModels


class Settings(StudySettings):
    # Each domain's networks are tested on every domain. A scale leaves one out by setting it to null.
    domains: dict[str, Domain | None]


def plan(settings: Settings, catalog: Catalog) -> Study:
    domains = [(domain, Bench(domain, catalog)) for domain in settings.domains.values() if domain]
    measurements = []
    for (domain, bench), (target, other) in product(domains, repeat=2):
        channels, *sides = bench.source.shape
        shape = [channels, *([domain.crop] * 2 if domain.crop else sides)]
        data = bench.clean if other is bench else other.view(other.data, "test", shape)
        for model, seed in product(domain.models, range(settings.seeds)):
            labels = {"dataset": target.dataset, "model": model, "seed": seed, **bench.subset(other)}
            run = bench.train(model, seed)
            measurements.append(bench.score(run, data, f"train={domain.dataset}", labels, selection_of(model)))
    table2 = Artifact(
        "gmu_table2",
        "table",
        "gmulab.studies.images.transfer.tables:table2",
        "Table 2: accuracy within and across datasets",
        f"Test images are converted to the training images' size and colours. {CONTROL} {RULE}",
        {"domains": [(domain.dataset, domain.models) for domain, _ in domains]},
    )
    return Study("Transfer between datasets", measurements, [table2])
