# docs/configuration.md describes every key. `--config KEY=VALUE` overrides any of them.

# smoke, demo, workstation or paper. `--profile slurm` chooses paper.
scale: demo

# Run only these studies. Empty means all.
only: []
# Leave these datasets out. Their cells then say "not run".
exclude: []
# Folders that are searched, with their subfolders, before any download. GMULAB_MIRRORS adds more.
mirrors: []

device: auto
# Threads for each local job. With many jobs to do, one each is fastest.
threads: 1
checkpoint_seconds: 300

# What jobs ask of SLURM. null leaves the choice to the cluster.
cluster:
  account: null
  partition: null
  gpu_partition: null
  gpu_type: null
  cpu_only: false
  gpu_evaluation: false
  threads: 4
  max_minutes: 2880

# Your own first layers and models, from files in this folder or from installed packages. See docs/extending.md.
# For example, with layers: {whiten: "mystem:Whiten"}, `snakemake leaderboard` tests the class Whiten in mystem.py.
layers: {}
models: {}

# Your own datasets, and changes to the studies in config/studies.
datasets: {}
studies: {}
