# A table or figure reads the results of its own {study}, or else one {overall} file that spans the studies.
ARTIFACT = r"(?!(index|paper_figures)\.|[^/]+\.html\.)[^/]+"


# Write one table in every format, with gmulab.report.draw:draw.
rule table:
    input:
        settings=flow.settings("table", ".gmulab/{scale}/table/{name}.json"),
        metrics=flow.files("table", "results/{scale}/{study}/metrics.csv"),
        statistics=flow.files("table", "results/{scale}/{study}/summary.csv", "results/{scale}/{study}/comparisons.csv"),
        verdicts=flow.files("table", "results/{scale}/{overall}.csv"),
        measurements=flow.receipts("data", "corrupt", "train", "evaluate", "measure", of="table"),
    output:
        png=report("figures/{scale}/{name}.png", caption="../report/artifact.rst", category="Tables"),
        pdf="figures/{scale}/{name}.pdf",
        csv="figures/{scale}/{name}.csv",
        tex="figures/{scale}/{name}.tex",
        md="figures/{scale}/{name}.md",
        provenance="figures/{scale}/.meta/{name}.json",
    log:
        "logs/{scale}/table/{name}.log",
    wildcard_constraints:
        name=ARTIFACT,
    localrule: True
    conda:
        ENVIRONMENT
    params:
        python=flow.python,
        caption=flow.caption("table"),
    shell:
        "{params.python} -m gmulab.engine.pooled {input.settings} {log}"


# Draw one figure, with gmulab.report.draw:draw.
rule figure:
    input:
        settings=flow.settings("figure", ".gmulab/{scale}/figure/{name}.json"),
        metrics=flow.files("figure", "results/{scale}/{study}/metrics.csv"),
        statistics=flow.files(
            "figure", "results/{scale}/{study}/summary.csv", "results/{scale}/{study}/comparisons.csv"
        ),
        verdicts=flow.files("figure", "results/{scale}/{overall}.csv"),
        measurements=flow.receipts("data", "corrupt", "train", "evaluate", "measure", of="figure"),
    output:
        png=report("figures/{scale}/{name}.png", caption="../report/artifact.rst", category="Figures"),
        pdf="figures/{scale}/{name}.pdf",
        csv="figures/{scale}/{name}.csv",
        provenance="figures/{scale}/.meta/{name}.json",
    log:
        "logs/{scale}/figure/{name}.log",
    wildcard_constraints:
        name=ARTIFACT,
    localrule: True
    conda:
        ENVIRONMENT
    params:
        python=flow.python,
        caption=flow.caption("figure"),
    shell:
        "{params.python} -m gmulab.engine.pooled {input.settings} {log}"


# Gather the verdicts, tables and figures into one page, with gmulab.verdicts.page:page.
rule index:
    input:
        settings=flow.settings("index", ".gmulab/{scale}/index.json"),
        verdicts=flow.files("index", "results/{scale}/claims.csv", "results/{scale}/comparison.csv"),
        provenance=flow.files("index", "results/{scale}/{study}/metrics.json"),
        drawn=flow.files(
            "index", "figures/{scale}/{name}.png", "figures/{scale}/{name}.csv", "figures/{scale}/.meta/{name}.json"
        ),
        booklet=flow.files("index", "figures/{scale}/paper_figures.pdf"),
    output:
        page="figures/{scale}/index.html",
        provenance="figures/{scale}/.meta/index.json",
    log:
        "logs/{scale}/index.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        python=flow.python,
    shell:
        "{params.python} -m gmulab.engine.pooled {input.settings} {log}"


# Gather one study's tables and figures into a page of its own, with gmulab.verdicts.page:study_page.
rule page:
    input:
        settings=flow.settings("page", ".gmulab/{scale}/page/{study}.json"),
        provenance=flow.files("page", "results/{scale}/{study}/metrics.json"),
        drawn=flow.files(
            "page", "figures/{scale}/{name}.png", "figures/{scale}/{name}.csv", "figures/{scale}/.meta/{name}.json"
        ),
    output:
        page="figures/{scale}/{study}.html",
        provenance="figures/{scale}/.meta/{study}.html.json",
    log:
        "logs/{scale}/page/{study}.log",
    wildcard_constraints:
        study=r"(?!index\.)\w+",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        python=flow.python,
    shell:
        "{params.python} -m gmulab.engine.pooled {input.settings} {log}"


# Gather the tables and figures into one PDF, with gmulab.report.booklet:booklet.
rule booklet:
    input:
        settings=flow.settings("booklet", ".gmulab/{scale}/booklet.json"),
        drawn=flow.files("booklet", "figures/{scale}/{name}.pdf", "figures/{scale}/.meta/{name}.json"),
    output:
        pdf="figures/{scale}/paper_figures.pdf",
        provenance="figures/{scale}/.meta/paper_figures.json",
    log:
        "logs/{scale}/booklet.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        python=flow.python,
    shell:
        "{params.python} -m gmulab.engine.pooled {input.settings} {log}"
