"""`${name}` in values, expanded as Hadoop does."""

import re
from collections.abc import Mapping

from queueadmin.core.document import MAX_BYTES, Setting
from queueadmin.core.findings import Unreadable

VARIABLE = re.compile(r"\$\{([^}$ ]+)\}")
_ENVIRONMENT_DEFAULT = re.compile(r"env\.[^-]*-(.*)", re.DOTALL)
_MAX_STEPS = 20


def expand_all(properties: Mapping[str, Setting]) -> dict[str, str]:
    """The expanded value of each property that holds a variable. Raises Unreadable."""
    expanded, room = {}, MAX_BYTES
    for name, setting in properties.items():
        if "${" in setting.value:
            expanded[name] = _expand(name, properties)
            room -= len(expanded[name])
            if room < 0:
                message = "The variables expand to more than 16 MiB. Write the values out."
                raise Unreadable("too-large", message, setting.line, refused=None)
    return expanded


def _expand(name: str, properties: Mapping[str, Setting]) -> str:
    text = raw = str(properties[name].value)
    for _ in range(_MAX_STEPS):
        found = VARIABLE.search(text)
        value = _lookup(found[1], properties) if found else None
        if found is None or value is None or len(text) > MAX_BYTES:
            return text
        if found[0] in value:
            return raw
        text = text[: found.start()] + value + text[found.end() :]
    message = (
        f"The variables in {name} go round in a loop or need {_MAX_STEPS} substitutions, "
        "at which Hadoop gives up. Write the value out."
    )
    # Hadoop fails only when it reads the value, and it is sure to read these.
    refused = name.endswith((".root.queues", ".capacity.maximum-applications")) or None
    raise Unreadable("variable-loop", message, properties[name].line, refused=refused)


def _lookup(variable: str, properties: Mapping[str, Setting]) -> str | None:
    """The ResourceManager's environment is unknown, so it counts as empty."""
    if default := _ENVIRONMENT_DEFAULT.fullmatch(variable):
        return default[1]
    return str(properties[variable].value) if variable in properties else None
