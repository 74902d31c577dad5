"""The first release's default profile imports these."""

from gmulab.engine.resources import local_gpus, on_cluster

__all__ = ["local_gpus", "on_cluster"]
