"""A cluster's nodes, as the commands read them with `--nodes`."""

import json

from queueadmin.clusters.models import Cluster
from queueadmin.core.units import MB, MEMORY, VCORE
from queueadmin.refusals import Invalid


def nodes_file(cluster: Cluster) -> bytes:
    """What queues can be given on each node that is ready. It has no names of hosts."""
    if not cluster.environment.nodes:
        raise Invalid(f"The nodes of {cluster} are not known.")
    nodes = [
        {
            "memory_mb": usable.get(MEMORY, 0) // MB,
            "vcores": usable.get(VCORE, 0) // 1000,
            "label": node.label,
            "resources": {name: amount for name, amount in usable.items() if name not in (MEMORY, VCORE)},
        }
        for node in cluster.environment.nodes
        if (usable := node.usable)
    ]
    return json.dumps({"nodes": nodes}, indent=2).encode() + b"\n"
