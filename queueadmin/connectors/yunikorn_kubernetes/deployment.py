"""Rolling the scheduler's Deployment. It is never scaled, so no failure can leave it scaled down."""

from contextlib import suppress
from datetime import UTC, datetime

import msgspec

from queueadmin.connectors.base import Unknown, Unreachable
from queueadmin.connectors.yunikorn_kubernetes.client.kube import DEPLOYMENT, Kube, Metadata

POLL_SECONDS = 0.5
RESTARTED = "kubectl.kubernetes.io/restartedAt"
"""What `kubectl rollout restart` sets."""


class _Spec(msgspec.Struct):
    replicas: int = 1
    paused: bool = False


class _Status(msgspec.Struct, rename="camel"):
    observed_generation: int = 0
    replicas: int = 0
    updated_replicas: int = 0
    available_replicas: int = 0


class _Deployment(msgspec.Struct):
    metadata: Metadata
    spec: _Spec
    status: _Status = msgspec.field(default_factory=_Status)


def roll(kube: Kube, name: str, *, dry_run: bool = False) -> None:
    spec = _read(kube, name).spec
    if spec.paused or not spec.replicas:
        state = "paused" if spec.paused else "scaled to 0"
        raise Unreachable(f"The Deployment {name} is {state}, so it would start no new scheduler.")
    template = {"metadata": {"annotations": {RESTARTED: datetime.now(UTC).isoformat()}}}
    kube.patch(DEPLOYMENT, name, {"spec": {"template": template}}, dry_run=dry_run)


def await_rolled(kube: Kube, name: str) -> None:
    """Return once the old pods are gone and the new ones are up."""
    for _ in kube.deadline.ticks(POLL_SECONDS):
        with suppress(Unreachable):
            if _is_rolled(_read(kube, name)):
                return
    raise Unknown(f"The Deployment {name} did not restart within {kube.deadline}. See its events and its pods.")


def _is_rolled(found: _Deployment) -> bool:
    status = found.status
    counts = {status.replicas, status.updated_replicas, status.available_replicas}
    return status.observed_generation >= found.metadata.generation and counts == {found.spec.replicas}


def _read(kube: Kube, name: str) -> _Deployment:
    if (found := kube.get(DEPLOYMENT, name, _Deployment)) is None:
        raise Unreachable(f"There is no Deployment {name}. Check deployment and namespace in clusters.toml.")
    return found
