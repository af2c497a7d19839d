"""The file that `--nodes` names."""

import json

from queueadmin.core.findings import Unreadable
from queueadmin.core.snapshot import Node
from queueadmin.core.units import MB, MEMORY, VCORE

_EXAMPLE = '{"nodes": [{"memory_mb": 102400, "vcores": 32, "label": ""}]}'


def read_nodes(data: bytes) -> tuple[Node, ...]:
    try:
        content = json.loads(data)
    except json.JSONDecodeError as error:
        raise _bad(f"The JSON is broken: {error.msg}", error.lineno) from None
    except (ValueError, RecursionError):
        raise _bad("This is not JSON") from None
    if isinstance(content, dict) and isinstance(content.get("nodes"), dict):
        return _of_resource_manager(content)
    if not isinstance(content, dict) or not isinstance(content.get("nodes"), list):
        raise _bad("There is no list of nodes")
    return tuple(_node(number, each) for number, each in enumerate(content["nodes"], 1))


def _of_resource_manager(content: object) -> tuple[Node, ...]:
    """A saved answer of /ws/v1/cluster/nodes, read as a poll reads it."""
    import msgspec  # These are slow to import, and needed only here.

    from queueadmin.connectors.yarn_rest.queues import live_nodes
    from queueadmin.connectors.yarn_rest.responses import NodesAnswer

    try:
        nodes = live_nodes(msgspec.convert(content, NodesAnswer, strict=False))
    except msgspec.ValidationError as error:
        raise _bad(f"The ResourceManager's list of nodes cannot be read: {error}") from None
    if not any(node.usable.get(MEMORY) for node in nodes):
        raise _bad("The ResourceManager's list has no usable node")
    for number, node in enumerate(nodes, 1):
        for name, amount in node.capacity.items():
            _amount(number, name, amount)
    return nodes


def _node(number: int, fields: object) -> Node:
    if not isinstance(fields, dict):
        raise _bad(f"Node {number} is not an object")
    label, others = fields.get("label") or "", fields.get("resources") or {}
    if not isinstance(label, str) or not isinstance(others, dict):
        raise _bad(f"The label of node {number} must be text, and its resources an object")
    capacity = {name: _amount(number, name, amount) for name, amount in others.items()}
    capacity[MEMORY] = _amount(number, "memory_mb", fields.get("memory_mb")) * MB
    capacity[VCORE] = _amount(number, "vcores", fields.get("vcores")) * 1000
    return Node(f"node{number}", capacity, label.strip())


def _amount(number: int, name: str, amount: object) -> int:
    if type(amount) not in (int, float) or not isinstance(amount, int | float) or not 0 <= amount < 2**63 or amount % 1:
        raise _bad(f"Node {number} needs {name} as a whole number of 0 or more, without quotes")
    return int(amount)


def _bad(cause: str, line: int | None = None) -> Unreadable:
    return Unreadable("bad-nodes", f"{cause}. Write the nodes as {_EXAMPLE}.", line, refused=None)
