"""What only Kubernetes knows of a node: whether it is ready, and whether it is cordoned."""

from collections.abc import Iterable
from dataclasses import replace

import msgspec

from queueadmin.connectors.yunikorn_kubernetes.client.kube import NODE, Kube
from queueadmin.core.snapshot import Node


class _Named(msgspec.Struct, frozen=True):
    name: str = ""


class _Spec(msgspec.Struct, frozen=True):
    unschedulable: bool = False


class _Condition(msgspec.Struct):
    type: str = ""
    status: str = ""


class _Status(msgspec.Struct, frozen=True):
    conditions: tuple[_Condition, ...] = ()


class _Node(msgspec.Struct):
    metadata: _Named = _Named()
    spec: _Spec = _Spec()
    status: _Status = _Status()


def with_health(nodes: Iterable[Node], kube: Kube) -> tuple[Node, ...]:
    known = {each.metadata.name: each for each in kube.listed(NODE, _Node)}
    return tuple(_joined(node, known.get(node.name, _Node())) for node in nodes)


def _joined(node: Node, found: _Node) -> Node:
    # The status "Unknown" is that of a node whose kubelet has gone silent. Kubernetes places no pod on it.
    states = (each.status == "True" for each in found.status.conditions if each.type == "Ready" and each.status)
    return replace(node, ready=next(states, None), schedulable=node.schedulable and not found.spec.unschedulable)
