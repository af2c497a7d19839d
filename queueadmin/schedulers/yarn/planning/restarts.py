"""Changes that a refresh accepts but does not carry out, and what a restart costs."""

from collections.abc import Iterator

from queueadmin.core.findings import Finding
from queueadmin.schedulers.yarn import java
from queueadmin.schedulers.yarn.model import STOPPED, Kind, Tree
from queueadmin.schedulers.yarn.rules.general import ASYNCHRONOUS, NODE_SORTING, is_asynchronous
from queueadmin.schedulers.yarn.rules.memory import Memory
from queueadmin.schedulers.yarn.rules.refresh import NEEDS_RESTART
from queueadmin.schedulers.yarn.site import RECOVERY
from queueadmin.schedulers.yarn.tree import CALCULATOR, LEGACY_MODE, calculator_name

MULTI_NODE = "multi-node-placement-enabled"


def passed_over(memory: Memory, new: Tree) -> Iterator[Finding]:
    before, after = _read_at_start(memory.started), _read_at_start(new)
    for key in {**before, **after}:
        if before.get(key) != after.get(key):
            yield new.conf.warning(NEEDS_RESTART, "", key, f"YARN reads {key} only when it starts.")
    if memory.started.legacy and not new.legacy:
        message = "Legacy mode goes fully off only at a start; after a refresh, queues can be left with no share."
        yield new.conf.warning(NEEDS_RESTART, "", LEGACY_MODE, message)
    for path, queue in new.queues.items():
        held = memory.queues.get(path)
        if not held or held.leaf:
            continue
        if queue.kind is Kind.RESERVABLE and held.kind is not Kind.RESERVABLE:
            yield new.conf.warning(
                NEEDS_RESTART, path, "reservable", f"A refresh cannot make the parent {path} reservable."
            )
        elif queue.kind is held.kind is Kind.V1 and any(child.path not in held.children for child in queue.children):
            message = f"A refresh does not add listed children to {path}, which creates its own."
            yield new.conf.warning(NEEDS_RESTART, path, "queues", message)


def _read_at_start(tree: Tree) -> dict[str, str | bool]:
    switches = {f"{ASYNCHRONOUS}.enable": is_asynchronous(tree), MULTI_NODE: tree.conf.flag(MULTI_NODE)}
    prefixes = tuple(
        prefix for prefix, on in zip((f"{ASYNCHRONOUS}.", f"{NODE_SORTING}."), switches.values(), strict=True) if on
    )
    details = {key: java.trim(text) for key, text in tree.conf.values.items() if key.startswith(prefixes)}
    return {**details, **switches, CALCULATOR: calculator_name(tree.conf)}


def recovers(tree: Tree) -> bool:
    return tree.site.flag(RECOVERY)


def losses(tree: Tree) -> Iterator[Finding]:
    if not recovers(tree):
        state = f"{RECOVERY} is off" if tree.site.known else f"unless {RECOVERY} is on in yarn-site.xml"
        message = (
            f"A restart loses every running and pending application{', since' if tree.site.known else ','} {state}."
        )
        yield tree.conf.warning("restart-loses-applications", "", None, message)
    elif stopped := next((queue for queue in tree.queues.values() if queue.state == STOPPED), None):
        message = f"A restart fails the applications that are still pending in stopped queues, such as {stopped.path}."
        yield tree.conf.warning("restart-loses-applications", stopped.path, "state", message)


def standby(tree: Tree) -> Iterator[Finding]:
    """For a change that a refresh takes only in steps: the standby has seen none of them."""
    store = tree.site.get("yarn.scheduler.configuration.store.class") or "file"
    if tree.site.flag("yarn.resourcemanager.ha.enabled") and java.trim(store) == "file":
        message = "The standby ResourceManager cannot take over on the new file until it has been restarted too."
        yield tree.conf.warning("standby-needs-restart", "", None, message)
