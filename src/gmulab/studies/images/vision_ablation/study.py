"""The settings and the plan of the study `vision_ablation`."""

from dataclasses import asdict, dataclass
from itertools import product
from typing import Annotated, Any

from pydantic import Field

from gmulab.config.settings import StudySettings
from gmulab.engine.calls import call
from gmulab.studies.images.bench import ShiftedBench
from gmulab.studies.images.settings import Shifted
from gmulab.studies.study import Artifact, Catalog, Comparison, Study

DITHERS: dict[str, dict[str, Any]] = {"none": {"dither": 0.0}, "training": {"dither_in_eval": False}, "always": {}}
PAPERS_ORDER = 3


class Settings(StudySettings):
    experiment: Shifted | None
    # Further orders of the normalised, dithered GMU. Order 0 gives every normalised patch the same output.
    orders: tuple[Annotated[int, Field(ge=1)], ...] = ()


@dataclass(frozen=True)
class Variant:
    """A first layer of the four-layer network. `order` is None for a convolution."""

    order: int | None
    normalize: bool
    dither: str

    @property
    def network(self) -> tuple[str, dict[str, Any]]:
        """The catalogue model for this variant, and the options in which the variant differs from that model."""
        if self == Variant(None, False, "none"):
            return "cnn", {}
        options = DITHERS[self.dither] | ({} if self.normalize else {"normalize": False})
        if self.order is None:
            return "normalized_cnn", options
        return "gmu_cnn", options | ({} if self.order == PAPERS_ORDER else {"order": self.order})

    @property
    def name(self) -> str:
        """The variant's name. An unchanged catalogue model keeps its name, so its runs are shared with `vision`."""
        model, options = self.network
        unit = "convolution" if self.order is None else f"gmu{self.order}"
        return f"{unit}_{'normalized' if self.normalize else 'raw'}_dither_{self.dither}" if options else model


def plan(settings: Settings, catalog: Catalog) -> Study:
    treatments = list(product((False, True), DITHERS))
    variants = [Variant(order, *treatment) for order in (None, PAPERS_ORDER) for treatment in treatments]
    variants += [Variant(order, True, "always") for order in sorted(set(settings.orders) - {PAPERS_ORDER})]
    bench = ShiftedBench(settings.experiment, catalog) if settings.experiment else None
    figure = Artifact(
        "vision_ablation",
        "figure",
        call(
            f"{__package__}.figure:ablation",
            variants=[{"model": each.name, **asdict(each)} for each in variants],
            settings=bench.settings if bench else [],
        ),
        "The unit, normalisation and dither, taken apart",
        "The four-layer network with each kind of first layer. Every network keeps its last epoch. A ReLU follows a "
        "convolution, and none follows a GMU. Every GMU spans the constant patch, even if it does not normalise. "
        "GMU(k) has order k, and dither is faint noise added to the patches.",
    )
    if bench is None:
        return Study("Ablation of the first layer", [], [figure])

    measurements = []
    for variant, seed in product(variants, settings.seed_list):
        model, options = variant.network
        run = bench.train(model, seed, name=variant.name, selection="last_epoch", **options)
        measurements += [bench.score(run, data, name) for name, data in bench.test_sets.items()]
    # To isolate the effect of the unit, compare a GMU with a convolution that has the same normalisation and dither.
    pairs = [(Variant(PAPERS_ORDER, *treatment).name, Variant(None, *treatment).name) for treatment in treatments]
    comparisons = [Comparison(f"{a} against {b}", a, b, where={"setting": bench.corruptions}) for a, b in pairs]
    return Study("Ablation of the first layer", measurements, [figure], comparisons)
