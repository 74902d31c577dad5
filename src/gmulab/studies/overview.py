"""The steps that span all of a scale's studies: the verdicts, the page and the gathered PDF."""

from collections.abc import Mapping, Sequence
from typing import Any

from gmulab.config.load import Config
from gmulab.engine.code import PACKAGE
from gmulab.engine.paths import sidecar_of_artifact
from gmulab.engine.steps import Step, drawing, files_digest, published_digest
from gmulab.studies.study import Artifact, Study

# The order in which a reader meets the studies. Any other comes last.
READING_ORDER = (
    "vision", "vision_ablation", "transfer", "tabular", "sparse_linear", "synthetic", "theory", "cost",
    "separability", "separability_spectra", "separability_probes", "separability_images", "bridge",
)  # fmt: skip
VERDICTS = Artifact(
    "verdicts",
    "table",
    "gmulab.verdicts.artifacts:verdicts",
    "What holds",
    "A claim is supported if its effect is shown to meet the condition, and contradicted if it is shown not to, at "
    "the 5% level after Holm's correction within each paper. The 95% intervals are not corrected. Where a claim has "
    "several parts, the weakest is shown.",
)
SCATTER = Artifact(
    "published_against_reproduced",
    "figure",
    "gmulab.verdicts.artifacts:scatter",
    "Published against reproduced",
    "Each point is an accuracy that the GMU paper prints, with our mean and its 95% interval over seeds. "
    "comparison.csv says how each run differed from the paper's.",
)


def overview(
    config: Config,
    studies: Mapping[str, Study],
    metrics: Sequence[Step],
    statistics: Sequence[Step],
    drawn: Sequence[Step],
) -> list[Step]:
    scale, names = config.settings.scale, list(studies)

    def verdict(name: str, upstream: Sequence[Step], **params: Any) -> Step:
        function, params = f"gmulab.verdicts.{name}:{name}", {"scale": scale, "studies": names, **params}
        outputs, sidecar = [f"results/{scale}/{name}.csv"], f"results/{scale}/.{name}.json"
        return Step(scale, "verdict", name, function, params, outputs, sidecar, upstream)

    def gathering(rule: str, name: str, suffix: str, **params: Any) -> Step:
        function, params = f"gmulab.report.{rule}:{rule}", {"scale": scale, "sections": sections, **params}
        outputs, sidecar = [f"figures/{scale}/{name}.{suffix}"], sidecar_of_artifact(scale, name)
        return Step(scale, rule, name, function, params, outputs, sidecar, [*metrics, *front, *drawn])

    claims = verdict("claims", metrics, papers=config.papers.model_dump(mode="json"))
    comparison = verdict("comparison", [*metrics, *statistics], published=published_digest())
    front = [claims, comparison, drawing(scale, VERDICTS, [claims]), drawing(scale, SCATTER, [comparison])]
    sections = [
        {"name": name, "title": studies[name].title, "artifacts": [each.name for each in studies[name].artifacts]}
        for name in dict.fromkeys([*READING_ORDER, *names])
        if name in studies
    ]
    shared = {"verdicts": VERDICTS.name, "scatter": SCATTER.name}
    templates = files_digest((PACKAGE / "report" / "templates").iterdir())
    return [
        *front,
        gathering(
            "index",
            "index",
            "html",
            description=config.settings.description,
            method=VERDICTS.caption,
            templates=templates,
            **shared,
        ),
        gathering("booklet", "paper_figures", "pdf", **shared),
    ]
