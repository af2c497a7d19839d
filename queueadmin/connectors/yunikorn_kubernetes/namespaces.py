"""The namespaces, with the annotations that affect their queues."""

from dataclasses import replace

import msgspec

from queueadmin.connectors.base import ConnectorError, Diagnosis, Unreachable
from queueadmin.connectors.yunikorn_kubernetes.client.kube import NAMESPACE, Kube
from queueadmin.schedulers.yunikorn.namespaces.annotations import relevant
from queueadmin.schedulers.yunikorn.snapshot import Annotations, YuniKornSnapshot

MAX_NAMESPACES = 10_000
WITHOUT_THEM = (
    "Limits that namespace annotations set are not shown, their changes are not recorded, and a review cannot check "
    "namespaces that have no application now."
)


class _Metadata(msgspec.Struct):
    name: str
    annotations: dict[str, str] = {}


class _Namespace(msgspec.Struct):
    metadata: _Metadata


def with_namespaces(snapshot: YuniKornSnapshot, kube: Kube) -> YuniKornSnapshot:
    """The right to list them is optional, so a failure is noted and is no error."""
    try:
        return replace(snapshot, namespaces=_listed(kube), namespaces_unread="")
    except ConnectorError as error:
        return replace(snapshot, namespaces_unread=str(error))


def diagnose(kube: Kube) -> Diagnosis:
    try:
        _listed(kube)
    except ConnectorError as error:
        return unknown(str(error))
    return Diagnosis("List the namespaces")


def unknown(why: str) -> Diagnosis:
    return Diagnosis("The namespaces are unknown", advice=f"{WITHOUT_THEM} {why}")


def _listed(kube: Kube) -> dict[str, Annotations]:
    found = kube.listed(NAMESPACE, _Namespace, MAX_NAMESPACES + 1)
    if len(found) > MAX_NAMESPACES:
        # Of a part of the list, the missing ones would look deleted.
        raise Unreachable(f"The cluster has more than {MAX_NAMESPACES:,} namespaces, which is queueadmin's limit.")
    return {each.metadata.name: relevant(each.metadata.annotations) for each in found}
