# Score runs on test sets, into results/measurements.
rule evaluate:
    input:
        tasks=ancient(".gmulab/{scale}/evaluate/{study}/{dataset}/{model}/seed{seed}/{job}.json"),
        data=flow.receipts("data", "corrupt"),
        runs=flow.receipts("train"),
        earlier=flow.receipts("evaluate", "measure"),
    output:
        receipt=".gmulab/{scale}/evaluate/{study}/{dataset}/{model}/seed{seed}/{job}.done",
    log:
        "logs/{scale}/evaluate/{study}/{dataset}/{model}/seed{seed}/{job}.log",
    priority: 2
    conda:
        ENVIRONMENT
    threads: flow.threads
    resources:
        **flow.resources("evaluate"),
    params:
        python=flow.python,
        device=flow.device("evaluate"),
    shell:
        "{params.python} -m gmulab.engine {input.tasks} --receipt {output.receipt} --log {log}"
        " --threads {threads} --device {params.device}"


# Compute any other results, such as probes and timings, into results/measurements.
rule measure:
    input:
        tasks=ancient(".gmulab/{scale}/measure/{study}/{dataset}/{model}/seed{seed}/{job}.json"),
        data=flow.receipts("data", "corrupt"),
        runs=flow.receipts("train"),
        earlier=flow.receipts("evaluate", "measure"),
    output:
        receipt=".gmulab/{scale}/measure/{study}/{dataset}/{model}/seed{seed}/{job}.done",
    log:
        "logs/{scale}/measure/{study}/{dataset}/{model}/seed{seed}/{job}.log",
    priority: 1
    conda:
        ENVIRONMENT
    threads: flow.threads
    resources:
        **flow.resources("measure"),
    params:
        python=flow.python,
        device=flow.device("measure"),
    shell:
        "{params.python} -m gmulab.engine {input.tasks} --receipt {output.receipt} --log {log}"
        " --threads {threads} --device {params.device}"
