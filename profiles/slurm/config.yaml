# Set your account, partition and GPU type under `cluster:` in config/config.yaml.
__use_yte__: true
__definitions__:
  # Unlike a `config:` block, this survives any `--config`. It also makes `paper` the default scale.
  - import os
  - os.environ["GMULAB_CLUSTER"] = "1"

executor: slurm
jobs: 100
local-cores: 2
retries: 2
latency-wait: 60
slurm-requeue: true
