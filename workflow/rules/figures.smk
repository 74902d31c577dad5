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
    """Write one table in every format."""
    localrule: True
    conda:
        ENVIRONMENT
    params:
        job=flow.command("table"),
        caption=flow.caption("table"),
    shell:
        "{params.job} --threads {threads} --log {log}"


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
    """Draw one figure."""
    localrule: True
    conda:
        ENVIRONMENT
    params:
        job=flow.command("figure"),
        caption=flow.caption("figure"),
    shell:
        "{params.job} --threads {threads} --log {log}"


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
    """Gather the tables and figures into one page."""
    localrule: True
    conda:
        ENVIRONMENT
    params:
        job=flow.command("index"),
    shell:
        "{params.job} --threads {threads} --log {log}"
