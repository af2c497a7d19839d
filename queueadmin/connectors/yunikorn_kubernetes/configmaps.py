"""The two ConfigMaps, read as YuniKorn's shim reads them. No I/O."""

import base64
import gzip
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import msgspec

from queueadmin.connectors.base import Unreachable
from queueadmin.connectors.yunikorn_kubernetes.client.kube import Metadata
from queueadmin.core.document import MAX_BYTES
from queueadmin.core.findings import Finding
from queueadmin.schedulers.yunikorn import shim_settings
from queueadmin.schedulers.yunikorn.configmap_binary import CONFIGMAP_BYTES, gunzipped, is_gzip, key_of
from queueadmin.schedulers.yunikorn.shim_settings import HOT_REFRESH, OFF, POLICY_GROUP, Given

CONFIGS, DEFAULTS = "yunikorn-configs", "yunikorn-defaults"
RESUME = "queueadmin/hot-refresh-was"
"""An annotation that outlives a crash: what to restore after hot refresh was switched off. Empty for no key."""
OWNERS = {
    "Helm": ("meta.helm.sh/", "helm"),
    "Argo CD": ("argocd.argoproj.io/", "argocd-controller", "argocd-application-controller"),
    "Flux": ("kustomize.toolkit.fluxcd.io/", "helm.toolkit.fluxcd.io/", "kustomize-controller", "helm-controller"),
}
"""Each tool's marks: the prefixes of its labels and annotations, and its names as a manager."""


class Value(NamedTuple):
    content: bytes
    entry: str
    """The key that it is stored under."""


class ConfigMap(msgspec.Struct, rename="camel"):
    """With no resourceVersion, it does not exist."""

    metadata: Metadata = msgspec.field(default_factory=Metadata)
    data: dict[str, str] = {}
    binary_data: dict[str, bytes] = {}

    def packed(self, key: str) -> list[str]:
        return [entry for entry in self.binary_data if key_of(entry) == key]

    def value(self, key: str) -> Value | None:
        unpacked = ((self._unpack(entry), entry) for entry in self.packed(key))
        values = [Value(content, entry) for content, entry in unpacked if content is not None]
        if len(values) > 1:
            entries = " and ".join(value.entry for value in values)
            raise Unreachable(f"{self.metadata.name} has {entries}. YuniKorn picks one at random, so keep only one.")
        return next(iter(values), Value(self.data[key].encode(), key) if key in self.data else None)

    def _unpack(self, entry: str) -> bytes | None:
        """None for corrupt gzip, which the shim skips."""
        content = gunzipped(self.binary_data[entry]) if is_gzip(entry) else b""
        if content and len(content) > MAX_BYTES:
            raise Unreachable(f"{entry} in {self.metadata.name} unpacks to more than {MAX_BYTES >> 20} MiB.")
        return content


@dataclass(frozen=True)
class Layers:
    """yunikorn-configs overrides yunikorn-defaults, key by key."""

    defaults: ConfigMap
    configs: ConfigMap

    @cached_property
    def key(self) -> str:
        group = self.configs.value(POLICY_GROUP) or self.defaults.value(POLICY_GROUP)
        return f"{group.content.decode(errors='replace') if group else 'queues'}.yaml"

    @cached_property
    def _own(self) -> Value | None:
        return self.configs.value(self.key)

    @cached_property
    def content(self) -> bytes:
        """Empty text stands for YuniKorn's built-in config."""
        value = self._own or self.defaults.value(self.key)
        return value.content if value else b""

    @property
    def hot_refresh(self) -> bool:
        value = self.configs.value(HOT_REFRESH) or self.defaults.value(HOT_REFRESH)
        return value is None or value.content.decode(errors="replace") not in OFF

    def faults(self, version: str) -> tuple[Finding, ...]:
        """The values of the shim's own keys that it cannot use."""
        settings = {
            key: Given(value.content.decode(errors="replace"), name)
            for name, layer in ((DEFAULTS, self.defaults), (CONFIGS, self.configs))
            for key in shim_settings.KEYS
            if (value := layer.value(key))
        }
        return shim_settings.faults(settings, version)

    def other_groups(self) -> dict[str, bytes]:
        """The configs that another service.policyGroup would select, by key."""
        keys = {
            key for layer in (self.defaults, self.configs) for key in (*layer.data, *map(key_of, layer.binary_data))
        }
        others = sorted(key for key in keys if key.endswith(".yaml") and key != self.key)
        values = ((key, self.configs.value(key) or self.defaults.value(key)) for key in others)
        return {key: value.content for key, value in values if value}

    def storing(self, content: bytes) -> dict[str, Any]:
        """The patch that stores this config. It is compressed if it was so before, or would not fit otherwise."""
        entry = self._own.entry if self._own else self.key
        if entry != self.key and not is_gzip(entry):
            raise Unreachable(f"{self._blanked(entry)} Remove that entry first.")
        if entry == self.key and len(content) <= self._room(entry):
            with suppress(UnicodeDecodeError):
                return {"data": {entry: content.decode()}}
        moved = entry == self.key and entry in self.configs.data
        target = f"{entry}.gz" if entry == self.key else entry
        packed, room = gzip.compress(content, mtime=0), self._room(entry, target)
        if len(packed) > room:
            raise Unreachable(
                f"A ConfigMap is limited to 1 MiB. Compressed, this config takes {len(packed):,} bytes, and {CONFIGS} "
                f"has room for {room:,}."
            )
        patch = {"binaryData": {target: base64.b64encode(packed).decode()}}
        return {**patch, "data": {entry: None}} if moved else patch

    def _room(self, *replaced: str) -> int:
        values = {key: text.encode() for key, text in self.configs.data.items()} | self.configs.binary_data
        return CONFIGMAP_BYTES - sum(len(value) for key, value in values.items() if key not in replaced)

    def pausing(self) -> dict[str, Any]:
        """The patch that switches hot refresh off."""
        was = self.configs.metadata.annotations.get(RESUME, self.configs.data.get(HOT_REFRESH, ""))
        return {"metadata": {"annotations": {RESUME: was}}, "data": {HOT_REFRESH: "false"}}

    def resuming(self) -> dict[str, Any]:
        """The patch that undoes `pausing`, if there is anything to undo."""
        if (was := self.configs.metadata.annotations.get(RESUME)) is None:
            return {}
        return {"metadata": {"annotations": {RESUME: None}}, "data": {HOT_REFRESH: was or None}}

    def notices(self) -> Iterator[str]:
        for owner in _owners(self.configs.metadata):
            yield (
                f"{owner} manages {CONFIGS}, and its next sync or upgrade may undo changes made here. Configure it to "
                f"ignore {self.key}, or copy each live config to its source."
            )
        if self._own is None and self.defaults.value(self.key):
            yield (
                f"The queues come from {DEFAULTS}. The first rollout writes them to {CONFIGS}, which then overrides "
                "them."
            )
        elif not self.content and not self.configs.packed(self.key):
            yield f"{self.key} is missing or empty in both ConfigMaps, so YuniKorn uses its built-in config."
        for entry in self.configs.packed(self.key):
            if not is_gzip(entry):
                yield self._blanked(entry)
            elif self._own is None or self._own.entry != entry:
                yield f"{entry} in {CONFIGS} is not valid gzip, so YuniKorn skips it."
            elif self.key in self.configs.data:
                yield f"{CONFIGS} has both {entry} and {self.key}. YuniKorn uses only the compressed one."

    def _blanked(self, entry: str) -> str:
        return f"YuniKorn reads the binary entry {entry} of {CONFIGS} as an empty {self.key}."


def _owners(metadata: Metadata) -> list[str]:
    marks = {key[: key.find("/") + 1] for key in (*metadata.labels, *metadata.annotations)}
    marks |= {str(entry.get("manager")) for entry in metadata.managed_fields}
    marks.add(metadata.labels.get("app.kubernetes.io/managed-by", "").lower())
    return [owner for owner, known in OWNERS.items() if marks.intersection(known)]
