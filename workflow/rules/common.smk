import sys

from gmulab.errors import GmulabError
from gmulab.plan.wiring import Wiring

IN_CONDA = any(method.name == "CONDA" for method in workflow.deployment_settings.deployment_method)

try:
    flow = Wiring(config, sys.argv[1:], IN_CONDA)
except GmulabError as error:
    sys.exit(str(error))

if workflow.is_main_process:
    logger.info(flow.banner())
    flow.synchronise()

ENVIRONMENT = "../../envs/gmulab.yaml"


wildcard_constraints:
    scale="|".join(flow.plans),


onstart:
    if workflow.non_local_exec and not flow.on_cluster:
        sys.exit("To send jobs to a cluster without `--profile slurm`, set GMULAB_CLUSTER=1.")
    flow.write_descriptions()
