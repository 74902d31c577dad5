"""The steps that draw a table or figure, and those that span a scale's studies: the verdicts, the page and the PDF."""

from collections.abc import Mapping, Sequence
from typing import Any

from gmulab.config.load import Config
from gmulab.engine.calls import Call, call, plain_call
from gmulab.engine.metrics import study_of
from gmulab.engine.paths import METRICS, PACKAGE, PROVENANCE, caption_file, config_folder
from gmulab.engine.steps import Step
from gmulab.studies.study import Artifact, Study

FORMATS = {"table": ("pdf", "png", "csv", "tex", "md"), "figure": ("pdf", "png", "csv")}
# The order in which a reader meets the studies. Any other comes last.
READING_ORDER = (
    "leaderboard", "design", "vision", "vision_scale", "front_ends", "robust_layer", "vision_ablation", "depth",
    "transfer", "tabular", "dropout", "rivals", "sparse_linear", "synthetic", "theory", "cost", "separability",
    "separability_spectra", "separability_probes", "separability_images", "bridge",
)  # fmt: skip
VERDICTS = Artifact(
    "verdicts",
    "table",
    call("gmulab.verdicts.artifacts:verdicts"),
    "What holds",
    "If a claim's 95% interval lies wholly inside its margin, the verdict is no difference, whatever the sign. "
    "Otherwise it is supported if its effect is shown to meet the condition, contradicted if it is shown not to, and "
    "else inconclusive. Those tests are at the 5% level, after Holm's correction within each family of claims. The "
    "intervals are not corrected. A claim with several parts shows its smallest effect.",
)
SCATTER = Artifact(
    "published_against_reproduced",
    "figure",
    call("gmulab.verdicts.artifacts:scatter"),
    "Published against reproduced",
    "Each point is an accuracy that the GMU paper prints, beside our mean over seeds. comparison.csv has each "
    "one's interval, and says how its run differed from the paper's.",
)


def drawing(
    scale: str,
    artifact: Artifact,
    files: Sequence[str],
    fields: Mapping[str, Sequence[str]],
    origin: str = "",
    own_models: Mapping[str, Sequence[str]] | None = None,
) -> Step:
    """The step that draws `artifact` from its inputs and `files`. `origin` and `own_models` are as in `draw`."""
    stem = f"figures/{scale}/{artifact.name}"
    tasks = list(artifact.inputs.values())
    drawn = plain_call(
        "gmulab.report.draw:draw",
        stem=stem,
        kind=artifact.kind,
        title=artifact.title,
        caption=artifact.caption,
        scale=scale,
        maker=artifact.call,
        study="".join(fields.get("study", ())),
        inputs={key: task.folder(scale) for key, task in artifact.inputs.items()},
        origin=origin,
        own_models=own_models,
    )
    outputs = [f"{stem}.{suffix}" for suffix in FORMATS[artifact.kind]]
    provenance = caption_file(scale, artifact.name)
    return Step(artifact.kind, artifact.name, drawn, outputs, provenance, [*files, *_published()], tasks, fields)


def overview(config: Config, studies: Mapping[str, Study], names: Sequence[str], drawn: Sequence[Step]) -> list[Step]:
    """The steps that combine the studies `names`, and a step for each of `studies` that has an HTML page of its own."""
    scale = config.settings.scale
    results = f"results/{scale}"
    figures = f"figures/{scale}"
    metrics, made, summaries = (
        [f"{results}/{name}/{file}" for name in names] for file in (METRICS, PROVENANCE, "summary.csv")
    )

    def across(name: str, making: Call, outputs: Sequence[str], files: Sequence[str]) -> Step:
        return Step(name, name, making, outputs, f"{results}/.{name}.json", files, fields={"study": names})

    judged = f"{results}/claims.csv"
    compared = f"{results}/comparison.csv"
    document = f"{results}/headline.json"
    table = f"{results}/headline.csv"
    papers = config.papers.model_dump(mode="json")
    judging = plain_call("gmulab.verdicts.claims:claims", metrics=metrics, papers=papers, out=judged)
    comparing = plain_call("gmulab.verdicts.comparison:comparison", summaries=summaries, out=compared)
    front = [
        drawing(scale, VERDICTS, [judged], {"overall": ["claims"]}),
        drawing(scale, SCATTER, [compared], {"overall": ["comparison"]}),
    ]
    shown = [*front, *(step for step in drawn if step.fields["study"][0] in names)]

    def gathering(rule: str, making: Call, name: str, more: Sequence[str] = ()) -> Step:
        files = [*more, *(file for step in shown for file in (*step.outputs, step.provenance))]
        fields = {"study": names, "name": [step.name for step in shown]}
        return Step(rule, rule, making, [making["options"]["out"]], caption_file(scale, name), files, fields=fields)

    sections = [_section(name, studies[name]) for name in sorted(names, key=_place)]
    html = plain_call(
        "gmulab.verdicts.page:page",
        scale=scale,
        description=config.settings.description,
        sections=sections,
        papers=papers,
        verdicts=VERDICTS.name,
        scatter=SCATTER.name,
        method=VERDICTS.caption,
        out=f"{figures}/index.html",
    )
    pdf = plain_call(
        "gmulab.report.booklet:booklet",
        scale=scale,
        sections=sections,
        verdicts=VERDICTS.name,
        scatter=SCATTER.name,
        out=f"{figures}/paper_figures.pdf",
    )
    templates = sorted(map(str, (PACKAGE / "report" / "templates").iterdir()))
    return [
        across(
            "headline",
            plain_call("gmulab.verdicts.headline:headline", metrics=metrics, document=document, table=table),
            [document, table],
            metrics,
        ),
        across("claims", judging, [judged], [*metrics, *made]),
        across("comparison", comparing, [compared], [*summaries, *made, *_published()]),
        *front,
        gathering("index", html, "index", [judged, compared, f"{figures}/paper_figures.pdf", *made, *templates]),
        gathering("booklet", pdf, "paper_figures"),
        *(_own_page(scale, name, study, drawn, templates) for name, study in studies.items() if study.page),
    ]


def _own_page(scale: str, name: str, study: Study, drawn: Sequence[Step], templates: Sequence[str]) -> Step:
    steps = [step for step in drawn if step.fields["study"] == [name]]
    out = f"figures/{scale}/{name}.html"
    writing = plain_call("gmulab.verdicts.page:study_page", scale=scale, section=_section(name, study), out=out)
    files = [f"results/{scale}/{name}/{PROVENANCE}", *templates]
    files += [file for step in steps for file in (*step.outputs, step.provenance)]
    fields = {"study": [name], "name": [step.name for step in steps]}
    return Step("page", name, writing, [out], caption_file(scale, f"{name}.html"), files, fields=fields)


def _place(name: str) -> int:
    study = study_of(name)
    return READING_ORDER.index(study) if study in READING_ORDER else len(READING_ORDER)


def _section(name: str, study: Study) -> dict[str, Any]:
    return {
        "name": name,
        "title": study.title,
        "artifacts": [each.name for each in study.artifacts if each.planned],
        "not_planned": [each.title for each in study.artifacts if not each.planned],
        "needing_runs": {each.name: each.title for each in study.needing_runs},
    }


def _published() -> list[str]:
    return sorted(map(str, (config_folder() / "published").glob("[!.]*.*")))
