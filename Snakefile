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
        flow.results("statistics", "headline", "claims", "comparison", "table", "figure", "page", "index", "booklet"),


rule data:
    input:
        flow.results("data", "corrupt"),


rule runs:
    input:
        flow.results("train", "evaluate", "measure"),


rule paper_figures:
    input:
        flow.results("table", "figure", "page", "index", "booklet"),


for study in project.studies:

    rule:
        name:
            study
        input:
            flow.results("metrics", "statistics", "table", "figure", "page", study=study),
