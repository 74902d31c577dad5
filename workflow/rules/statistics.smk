# Gather every seed's numbers from a study's measurements, with gmulab.engine.metrics:collect.
rule metrics:
    input:
        settings=flow.settings("metrics", ".gmulab/{scale}/metrics/{study}.json"),
        measurements=flow.receipts("train", "evaluate", "measure", of="metrics"),
    output:
        metrics="results/{scale}/{study}/metrics.csv",
        provenance="results/{scale}/{study}/metrics.json",
    log:
        "logs/{scale}/metrics/{study}.log",
    wildcard_constraints:
        scale=RUNNING_SCALE,
        study=r"\w+",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        python=flow.python,
    shell:
        "{params.python} -m gmulab.engine.pooled {input.settings} {log}"


# Work out means, intervals and paired tests, with gmulab.verdicts.statistics:summarise.
rule statistics:
    input:
        settings=flow.settings("statistics", ".gmulab/{scale}/statistics/{study}.json"),
        metrics=flow.files("statistics", "results/{scale}/{study}/metrics.csv"),
    output:
        summary="results/{scale}/{study}/summary.csv",
        tests="results/{scale}/{study}/comparisons.csv",
        provenance="results/{scale}/{study}/statistics.json",
    log:
        "logs/{scale}/statistics/{study}.log",
    wildcard_constraints:
        study=r"[^/]+",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        python=flow.python,
    shell:
        "{params.python} -m gmulab.engine.pooled {input.settings} {log}"


# Write the few numbers that DVC shows, with gmulab.verdicts.headline:headline.
rule headline:
    input:
        settings=flow.settings("headline", ".gmulab/{scale}/headline.json"),
        metrics=flow.files("headline", "results/{scale}/{study}/metrics.csv"),
    output:
        document="results/{scale}/headline.json",
        table="results/{scale}/headline.csv",
        provenance="results/{scale}/.headline.json",
    log:
        "logs/{scale}/headline.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        python=flow.python,
    shell:
        "{params.python} -m gmulab.engine.pooled {input.settings} {log}"


# Judge each claim of config/claims.yaml, with gmulab.verdicts.claims:claims.
rule claims:
    input:
        settings=flow.settings("claims", ".gmulab/{scale}/claims.json"),
        metrics=flow.files("claims", "results/{scale}/{study}/metrics.csv"),
        provenance=flow.files("claims", "results/{scale}/{study}/metrics.json"),
    output:
        claims="results/{scale}/claims.csv",
        provenance="results/{scale}/.claims.json",
    log:
        "logs/{scale}/claims.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        python=flow.python,
    shell:
        "{params.python} -m gmulab.engine.pooled {input.settings} {log}"


# Set each cell of config/published beside ours, with gmulab.verdicts.comparison:comparison.
rule comparison:
    input:
        settings=flow.settings("comparison", ".gmulab/{scale}/comparison.json"),
        summaries=flow.files("comparison", "results/{scale}/{study}/summary.csv"),
        provenance=flow.files("comparison", "results/{scale}/{study}/metrics.json"),
    output:
        comparison="results/{scale}/comparison.csv",
        provenance="results/{scale}/.comparison.json",
    log:
        "logs/{scale}/comparison.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        python=flow.python,
    shell:
        "{params.python} -m gmulab.engine.pooled {input.settings} {log}"
