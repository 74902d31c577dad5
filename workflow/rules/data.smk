# Download or read a dataset. This stays on the login node, which has the network.
rule fetch:
    input:
        flow.inputs("data", ancient),
    output:
        touch(".gmulab/{scale}/data/{name}.done"),
    log:
        "logs/{scale}/data/{name}.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        job=flow.command("data"),
    shell:
        "{params.job} --threads {threads} --log {log}"


# Make corrupted copies of a test set.
rule corrupt:
    input:
        flow.inputs("corrupt", ancient),
    output:
        touch(".gmulab/{scale}/corrupt/{name}.done"),
    log:
        "logs/{scale}/corrupt/{name}.log",
    conda:
        ENVIRONMENT
    threads: flow.threads("corrupt")
    resources:
        **flow.resources("corrupt"),
    params:
        job=flow.command("corrupt"),
    shell:
        "{params.job} --threads {threads} --log {log}"
