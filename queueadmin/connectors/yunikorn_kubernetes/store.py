"""Reading the ConfigMaps, and changing yunikorn-configs without overwriting anyone."""

from collections.abc import Callable, Mapping
from http import HTTPStatus
from typing import Any

from queueadmin.connectors.base import Moved, Unreachable
from queueadmin.connectors.transport.http import BadStatus
from queueadmin.connectors.yunikorn_kubernetes.client.kube import CONFIG_MAP, Kube
from queueadmin.connectors.yunikorn_kubernetes.configmaps import CONFIGS, DEFAULTS, ConfigMap, Layers

ATTEMPTS = 5
Patch = Mapping[str, Mapping[str, Any]]


def read(kube: Kube) -> Layers:
    return Layers(*(kube.get(CONFIG_MAP, name, ConfigMap) or ConfigMap() for name in (DEFAULTS, CONFIGS)))


def replace(kube: Kube, content: bytes, expected: bytes, *, dry_run: bool = False) -> None:
    """Store a config. The same write ends a pause of hot refresh."""

    def patch_for(layers: Layers) -> Patch:
        if layers.content != expected:
            raise Moved(f"{layers.key} was edited in the meantime.")
        return _joined(layers.storing(content), layers.resuming())

    update(kube, patch_for, dry_run=dry_run)


def update(kube: Kube, patch_for: Callable[[Layers], Patch], *, dry_run: bool = False) -> None:
    """Patch exactly the version that was read. After a conflict, `patch_for` judges the newer one."""
    for _ in range(ATTEMPTS):
        layers = read(kube)
        patch, version = patch_for(layers), layers.configs.metadata.resource_version
        try:
            if patch and version:
                guarded = _joined(patch, {"metadata": {"resourceVersion": version}})
                kube.patch(CONFIG_MAP, CONFIGS, guarded, dry_run=dry_run)
            elif patch and not dry_run:
                manifest = _joined(patch, {"metadata": {"name": CONFIGS}})
                kube.apply(CONFIG_MAP, CONFIGS, {"apiVersion": "v1", "kind": "ConfigMap", **manifest})
            return
        except BadStatus as error:
            deleted = version and error.status == HTTPStatus.NOT_FOUND
            if error.status != HTTPStatus.CONFLICT and not deleted:
                raise
    raise Unreachable(f"Something else changed {CONFIGS} during each of {ATTEMPTS} attempts, so nothing was written.")


def _joined(first: Patch, second: Patch) -> Patch:
    return {field: {**first.get(field, {}), **second.get(field, {})} for field in {*first, *second}}
