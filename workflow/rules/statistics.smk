rule metrics:
    input:
        flow.inputs("metrics", ancient),
    output:
        "results/{scale}/{name}/metrics.csv",
        "results/{scale}/{name}/metrics.json",
    log:
        "logs/{scale}/metrics/{name}.log",
    wildcard_constraints:
        name=flow.names("metrics"),
    """Gather every seed's numbers."""
    localrule: True
    conda:
        ENVIRONMENT
    params:
        job=flow.command("metrics"),
    shell:
        "{params.job} --threads {threads} --log {log}"


rule statistics:
    input:
        flow.inputs("statistics", ancient),
    output:
        "results/{scale}/{name}/summary.csv",
        "results/{scale}/{name}/comparisons.csv",
        "results/{scale}/{name}/statistics.json",
    log:
        "logs/{scale}/statistics/{name}.log",
    wildcard_constraints:
        name=flow.names("statistics"),
    """Work out means, intervals and paired tests."""
    localrule: True
    conda:
        ENVIRONMENT
    params:
        job=flow.command("statistics"),
    shell:
        "{params.job} --threads {threads} --log {log}"


rule headline:
    input:
        flow.inputs("headline", ancient),
    output:
        multiext("results/{scale}/{name}", ".json", ".csv"),
        "results/{scale}/.{name}.json",
    log:
        "logs/{scale}/headline/{name}.log",
    wildcard_constraints:
        name=flow.names("headline"),
    """Write the few numbers that DVC shows."""
    localrule: True
    conda:
        ENVIRONMENT
    params:
        job=flow.command("headline"),
    shell:
        "{params.job} --threads {threads} --log {log}"
