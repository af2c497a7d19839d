"""The Capacity Scheduler's settings, which catalogue.toml lists."""

import tomllib
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

from queueadmin.core.catalogue import Scope, Spec, Type

NEWEST = "3.5"


@cache
def specs(version: str) -> Sequence[Spec]:
    """The settings that this version has. A key can occur once for each scope."""
    return tuple(
        _spec(version, group, Scope(scope), key, fields)
        for group, scopes in _table().items()
        for scope, settings in scopes.items()
        for key, fields in settings.items()
        if _reaches(version, fields.get("since", "0.0"))
    )


@cache
def _table() -> dict[str, dict[str, dict[str, dict[str, Any]]]]:
    return tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))


def _spec(version: str, group: str, scope: Scope, key: str, fields: dict[str, Any]) -> Spec:
    fields = fields | {"type": Type(fields.get("type", Type.TEXT)), "choices": tuple(fields.get("choices", ()))}
    for since, default in fields.pop("default_since", {}).items():
        if _reaches(version, since):
            fields["default"] = default
    return Spec(key, scope=scope, group=group, **fields)


def _reaches(version: str, since: str) -> bool:
    return [int(part) for part in version.split(".")] >= [int(part) for part in since.split(".")]
