"""The settings and the plan of the study `transfer`."""

from dataclasses import replace
from itertools import product

from gmulab.config.settings import StudySettings
from gmulab.engine.calls import call
from gmulab.studies.images.bench import CONTROL, RULE, Bench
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
        for model, seed in product(domain.models, settings.seed_list):
            task = bench.score(bench.train(model, seed), data, f"train={domain.dataset}")
            measurements.append(replace(task, labels={**task.labels, "dataset": target.dataset, **bench.subset(other)}))
    table = Artifact(
        "gmu_table2",
        "table",
        call(
            f"{__package__}.tables:table2",
            domains=[(domain.dataset, domain.models) for domain, _ in domains],
        ),
        "Table 2: accuracy within and across datasets",
        f"Test images are converted to the training images' size and colours. {CONTROL} {RULE}",
    )
    return Study("Transfer between datasets", measurements, [table])
