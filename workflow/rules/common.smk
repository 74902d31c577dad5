# config/ is planned into tasks, such as one training run, and steps, such as one figure. `flow` answers for that plan.
# A rule's first input, under .gmulab/, names the functions to call. Digests say what is stale, and timestamps do not.
# Tasks keep their results in results/, and their job's only output is a receipt that lists those folders, since
# Snakemake deletes the outputs of a job that fails. docs/architecture.md has the details.
# Priorities start the long chains of work first, so that short steps fill the idle cores at the end.
from gmulab.config.load import scale_names
from gmulab.engine.flow import Flow
from gmulab.engine.logs import or_exit
from gmulab.studies.plan import Project

project = or_exit(Project, config, workflow.overwrite_configfiles)
flow = Flow(project, workflow)

ENVIRONMENT = "../../envs/gmulab.yaml"
SCALE = "|".join(scale_names())
# Recorded metrics are files in git, which no rule may replace.
RUNNING_SCALE = "|".join(name for name in scale_names() if name != "recorded")


wildcard_constraints:
    scale=SCALE,


onstart:
    flow.start()
