from snakemake.utils import min_version

min_version("9.20")


report: "workflow/report/workflow.rst"


include: "workflow/rules/common.smk"
include: "workflow/rules/data.smk"
include: "workflow/rules/train.smk"
include: "workflow/rules/evaluate.smk"
include: "workflow/rules/statistics.smk"
include: "workflow/rules/figures.smk"


rule all:
    default_target: True
    input:
        flow.outputs(flow.plan.steps),


rule data:
    input:
        flow.receipts("data", "corrupt"),


rule runs:
    input:
        flow.receipts("train", "evaluate", "measure"),


rule paper_figures:
    input:
        flow.outputs([*flow.plan.drawn, *flow.plan.overview]),


for study in flow.plan.studies:

    rule:
        name:
            study
        input:
            flow.study(study),
