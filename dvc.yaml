# Snakemake decides what to run, and DVC versions what it made. Every output persists, so a stage keeps earlier runs.
# A job that finishes writes workflow/.new-results.json, so that the stages run and take its result in.
vars:
  - {layers: {}, models: {}}
  - config/config.yaml

stages:
  # DVC cannot tell which files your own layers and models import. These stages write a digest of that code into
  # workflow/, on which the other stages depend.
  layer:
    foreach: ${layers}
    do:
      cmd: gmulab digest > workflow/.code-of-layer-${key}
      always_changed: true
      outs:
        - workflow/.code-of-layer-${key}: {cache: false}
  model:
    foreach: ${models}
    do:
      cmd: gmulab digest > workflow/.code-of-model-${key}
      always_changed: true
      outs:
        - workflow/.code-of-model-${key}: {cache: false}

  data:
    desc: Datasets and their corruptions
    cmd: mkdir -p results/data/${scale} && snakemake data && rm -f workflow/.new-results.json
    deps:
      - Snakefile
      - workflow
      - config/datasets
      - config/scales
      - config/studies
      - src/gmulab
    params:
      - config/config.yaml:
    outs:
      - results/data/${scale}: {persist: true}

  runs:
    desc: Checkpoints, and what was measured on them
    cmd: mkdir -p results/runs/${scale} results/measurements/${scale} && snakemake runs
      && rm -f workflow/.new-results.json
    deps:
      - Snakefile
      - workflow
      - config/datasets
      - config/scales
      - config/studies
      - src/gmulab
      - results/data/${scale}
    params:
      - config/config.yaml:
    outs:
      - results/runs/${scale}: {persist: true}
      - results/measurements/${scale}: {persist: true}

  report:
    desc: Metrics, statistics, tables and figures
    cmd: snakemake all
    deps:
      - Snakefile
      - workflow
      - config/claims.yaml
      - config/datasets
      - config/published
      - config/scales
      - config/studies
      - src/gmulab
      - results/measurements/${scale}
    params:
      - config/config.yaml:
    outs:
      - results/${scale}: {persist: true}
      - figures/${scale}: {persist: true}

params:
  - config/studies

metrics:
  - results/${scale}/headline.json

plots:
  - results/${scale}/headline.csv:
      template: bar_horizontal
      x: mean
      y: run
      title: Mean accuracy by study and model
