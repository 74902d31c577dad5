import sys

from gmulab.errors import GmulabError
from gmulab.engine.flow import Wiring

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
    flow.start(remote_jobs=workflow.non_local_exec)
