"""What the catalogue says of a key that a config holds."""

from dataclasses import replace
from fnmatch import fnmatchcase
from typing import Any

from queueadmin.core.catalogue import Spec
from queueadmin.core.scheduler import Scheduler

OTHER = "Other settings"


def spec_of(scheduler: Scheduler[Any], key: str) -> Spec:
    matching = [spec for spec in scheduler.catalogue() if fnmatchcase(key, spec.key)]
    spec = min(matching, key=lambda spec: "*" in spec.key, default=Spec(key, key, "", group=OTHER))
    before, star, after = spec.key.partition("*")
    name = key.removeprefix(before).removesuffix(after)
    first = next((other for other in scheduler.catalogue() if other.label == spec.label), spec)
    # Away from its form, a template's "Max memory" would pass for the queue's own.
    label = spec.label if first.group == spec.group else f"{spec.group}: {spec.label}"
    return replace(spec, key=key, label=f"{label}: {name}" if star else label)
