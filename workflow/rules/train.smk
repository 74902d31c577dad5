# Train one model on one dataset with one seed, or a pack of short runs.
rule train:
    input:
        flow.inputs("train", ancient),
    output:
        touch(".gmulab/{scale}/train/{name}.done"),
    log:
        "logs/{scale}/train/{name}.log",
    conda:
        ENVIRONMENT
    threads: flow.threads("train")
    resources:
        **flow.resources("train"),
    params:
        job=flow.command("train"),
    shell:
        "{params.job} --threads {threads} --log {log}"
