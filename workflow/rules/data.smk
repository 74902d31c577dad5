# Download or read datasets into results/data. This stays on the login node, which has the network.
rule fetch:
    input:
        tasks=ancient(".gmulab/{scale}/data/{dataset}/{job}.json"),
        data=flow.receipts("data"),
    output:
        receipt=".gmulab/{scale}/data/{dataset}/{job}.done",
    log:
        "logs/{scale}/data/{dataset}/{job}.log",
    priority: 4
    localrule: True
    conda:
        ENVIRONMENT
    params:
        python=flow.python,
        downloads=flow.setting("downloads"),
        mirrors=flow.setting("mirrors"),
    shell:
        "{params.python} -m gmulab.engine {input.tasks} --receipt {output.receipt} --log {log}"
        " --downloads {params.downloads:q} --mirrors {params.mirrors:q}"


# Make corrupted copies of a test set, in results/data.
rule corrupt:
    input:
        tasks=ancient(".gmulab/{scale}/corrupt/{dataset}/{corruption}/{job}.json"),
        data=flow.receipts("data", "corrupt"),
    output:
        receipt=".gmulab/{scale}/corrupt/{dataset}/{corruption}/{job}.done",
    log:
        "logs/{scale}/corrupt/{dataset}/{corruption}/{job}.log",
    priority: 4
    conda:
        ENVIRONMENT
    threads: flow.threads
    resources:
        **flow.resources("corrupt"),
    params:
        python=flow.python,
    shell:
        "{params.python} -m gmulab.engine {input.tasks} --receipt {output.receipt} --log {log} --threads {threads}"
