# Train networks into results/runs: one long run, or a pack of short ones, as in model=cnn+gmu_cnn, seed=0+1+2.
rule train:
    input:
        tasks=ancient(".gmulab/{scale}/train/{study}/{dataset}/{model}/seed{seed}/{job}.json"),
        data=flow.receipts("data", "corrupt"),
        runs=flow.receipts("train", "evaluate", "measure"),
    output:
        receipt=".gmulab/{scale}/train/{study}/{dataset}/{model}/seed{seed}/{job}.done",
    log:
        "logs/{scale}/train/{study}/{dataset}/{model}/seed{seed}/{job}.log",
    priority: 3
    conda:
        ENVIRONMENT
    threads: flow.threads
    resources:
        **flow.resources("train"),
    params:
        python=flow.python,
        device=flow.device("train"),
        checkpoint_seconds=flow.setting("checkpoint_seconds"),
    shell:
        "{params.python} -m gmulab.engine {input.tasks} --receipt {output.receipt} --log {log}"
        " --threads {threads} --device {params.device} --checkpoint-seconds {params.checkpoint_seconds}"


# One run as a target, or as the input of a rule of yours. The file leads to the folder that holds the weights.
rule run:
    input:
        settings=flow.settings("run", ".gmulab/{scale}/run/{study}/{dataset}/{model}/seed{seed}.json"),
        trained=flow.receipts("train", of="run"),
    output:
        pointer="results/runs/{scale}/{study}/{dataset}/{model}/seed{seed}/run.json",
    log:
        "logs/{scale}/run/{study}/{dataset}/{model}/seed{seed}.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        python=flow.python,
    shell:
        "{params.python} -m gmulab.engine.pooled {input.settings} {log}"
