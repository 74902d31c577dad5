# Gather every seed's numbers.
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
        # Recorded metrics are files in git, which no rule may replace.
        scale=flow.scales("metrics"),
    localrule: True
    conda:
        ENVIRONMENT
    params:
        job=flow.command("metrics"),
    shell:
        "{params.job} --threads {threads} --log {log}"


# Work out means, intervals and paired tests.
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
    localrule: True
    conda:
        ENVIRONMENT
    params:
        job=flow.command("statistics"),
    shell:
        "{params.job} --threads {threads} --log {log}"


# Write the few numbers that DVC shows.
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
    localrule: True
    conda:
        ENVIRONMENT
    params:
        job=flow.command("headline"),
    shell:
        "{params.job} --threads {threads} --log {log}"


# Set our results against the papers' cells and claims.
rule verdict:
    input:
        flow.inputs("verdict", ancient),
    output:
        "results/{scale}/{name}.csv",
        "results/{scale}/.{name}.json",
    log:
        "logs/{scale}/verdict/{name}.log",
    wildcard_constraints:
        name=flow.names("verdict"),
    localrule: True
    conda:
        ENVIRONMENT
    params:
        job=flow.command("verdict"),
    shell:
        "{params.job} --threads {threads} --log {log}"
