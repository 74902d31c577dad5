# Snakemake always loads this profile, and it wins over `--profile`, so it sets limits only when it is alone.
__use_yte__: true
__definitions__:
  - import os, sys
  - from gmulab.engine.resources import local_gpus, on_cluster
  - other_profile = "SNAKEMAKE_PROFILE" in os.environ or any(word.startswith("--prof") for word in sys.argv)

# Digests decide what is stale (docs/architecture.md), so Snakemake's other triggers would only repeat work.
rerun-triggers: [mtime]
rerun-incomplete: true
# The workflow has its own lock, which needs no --unlock after a crash.
nolock: true
# A scale's files under .gmulab/ are written when a rule first asks for them, so a listing made earlier would miss them.
max-inventory-time: 0
keep-going: true
scheduler: greedy

?if not (other_profile or on_cluster()):
  cores: all
  resources:
    gpu: ?len(local_gpus())
