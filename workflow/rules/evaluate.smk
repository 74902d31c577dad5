# Score stored runs.
rule evaluate:
    input:
        flow.inputs("evaluate", ancient),
    output:
        touch(".gmulab/{scale}/evaluate/{name}.done"),
    log:
        "logs/{scale}/evaluate/{name}.log",
    conda:
        ENVIRONMENT
    threads: flow.threads("evaluate")
    resources:
        **flow.resources("evaluate"),
    params:
        job=flow.command("evaluate"),
    shell:
        "{params.job} --threads {threads} --log {log}"


# Compute results that need no training.
rule measure:
    input:
        flow.inputs("measure", ancient),
    output:
        touch(".gmulab/{scale}/measure/{name}.done"),
    log:
        "logs/{scale}/measure/{name}.log",
    conda:
        ENVIRONMENT
    threads: flow.threads("measure")
    resources:
        **flow.resources("measure"),
    params:
        job=flow.command("measure"),
    shell:
        "{params.job} --threads {threads} --log {log}"
