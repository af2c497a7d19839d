"""ACLs."""

import re
from collections.abc import Iterator

from queueadmin.core.findings import Finding
from queueadmin.schedulers.yunikorn import acl
from queueadmin.schedulers.yunikorn.config import QueueConfig
from queueadmin.schedulers.yunikorn.quantities import GO_SPACE

_WORD = re.compile(f"[^{GO_SPACE}]+")
_FORM = "Write users, one space, then groups, with commas and no spaces inside each list."


def acls_read_as_meant(queue: QueueConfig) -> Iterator[Finding]:
    for key in acl.KEYS:
        if text := queue.data.get(key):
            yield from _acl_faults(queue, key, text)


def _acl_faults(queue: QueueConfig, key: str, text: str) -> Iterator[Finding]:
    words, tidy = _WORD.findall(text), _tidied(text)
    fix = queue.fix(f"Use “{tidy}”", {key: tidy}) if tidy != text and tidy.count(" ") < 2 else None
    about = f"{queue}: {key} “{text[:200]}”"
    if len(words) > 2:
        yield queue.error("acl-words", f"{about} has more than two parts. {_FORM}", key, fix=fix)
    elif text.count(" ") > 1:
        message = f"{about} has more than one space. That passes validate-conf, then fails to load. {_FORM}"
        yield queue.error("acl-spaces", message, key, fix=fix)
    elif ", " in text:
        yield queue.warning("acl-comma-space", f"{about} makes {words[-1]} a group. {_FORM}", key, fix=fix)
    elif dropped := acl.parse(text).dropped:
        names = ", ".join(f"“{name[:80]}”" for name in dropped[:10])
        message = (
            f"{queue}: YuniKorn silently drops {names} from {key}. Users hold "
            "letters, digits and _.@-, groups letters, digits and _-, and * must stand alone. Grant a group instead."
        )
        removal = queue.fix("Remove what is dropped", {key: _in_force(text) or None})
        yield queue.warning("acl-name-dropped", message, key, fix=fix or removal)


def _in_force(text: str) -> str:
    allowed = acl.parse(text).allowed
    return " ".join(",".join(sorted(names)) for names in (allowed.users, allowed.groups)).rstrip(" ")


def _tidied(text: str) -> str:
    words = _WORD.findall(",".join(part.strip(" ") for part in text.split(",")))
    groups_only = text.startswith(" ") and len(words) == 1 and words != ["*"]
    return " " * groups_only + " ".join(words)
