# Write one table in every format.
rule table:
    input:
        flow.inputs("table", ancient),
    output:
        report("figures/{scale}/{name}.png", caption="../report/artifact.rst", category="Tables"),
        multiext("figures/{scale}/{name}", ".pdf", ".csv", ".tex", ".md"),
        "figures/{scale}/.meta/{name}.json",
    log:
        "logs/{scale}/table/{name}.log",
    wildcard_constraints:
        name=flow.names("table"),
    localrule: True
    conda:
        ENVIRONMENT
    params:
        job=flow.command("table"),
        caption=flow.caption("table"),
    shell:
        "{params.job} --threads {threads} --log {log}"


# Draw one figure.
rule figure:
    input:
        flow.inputs("figure", ancient),
    output:
        report("figures/{scale}/{name}.png", caption="../report/artifact.rst", category="Figures"),
        multiext("figures/{scale}/{name}", ".pdf", ".csv"),
        "figures/{scale}/.meta/{name}.json",
    log:
        "logs/{scale}/figure/{name}.log",
    wildcard_constraints:
        name=flow.names("figure"),
    localrule: True
    conda:
        ENVIRONMENT
    params:
        job=flow.command("figure"),
        caption=flow.caption("figure"),
    shell:
        "{params.job} --threads {threads} --log {log}"


# Gather the tables and figures into one page.
rule index:
    input:
        flow.inputs("index", ancient),
    output:
        "figures/{scale}/{name}.html",
        "figures/{scale}/.meta/{name}.json",
    log:
        "logs/{scale}/index/{name}.log",
    wildcard_constraints:
        name=flow.names("index"),
    localrule: True
    conda:
        ENVIRONMENT
    params:
        job=flow.command("index"),
    shell:
        "{params.job} --threads {threads} --log {log}"


# Gather the tables and figures into one PDF.
rule booklet:
    input:
        flow.inputs("booklet", ancient),
    output:
        "figures/{scale}/{name}.pdf",
        "figures/{scale}/.meta/{name}.json",
    log:
        "logs/{scale}/booklet/{name}.log",
    wildcard_constraints:
        name=flow.names("booklet"),
    localrule: True
    conda:
        ENVIRONMENT
    params:
        job=flow.command("booklet"),
    shell:
        "{params.job} --threads {threads} --log {log}"
