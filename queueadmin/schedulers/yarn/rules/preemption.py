"""Preemption that a config asks for, and that can never happen.

The monitor starts only by yarn-site.xml. Once it runs, it reads its settings from this file too, and this file
can switch it off again.
"""

from collections.abc import Iterator

from queueadmin.core.document import Address
from queueadmin.core.findings import Finding
from queueadmin.core.wording import listing
from queueadmin.schedulers.hadoop import java
from queueadmin.schedulers.yarn.model import ROOT, Kind, Queue, Tree
from queueadmin.schedulers.yarn.reporting import INTRA_QUEUE_PREEMPTION, PREEMPTION
from queueadmin.schedulers.yarn.resources import DominantCalculator
from queueadmin.schedulers.yarn.text.keys import FOREIGN, name_of

POLICIES = "yarn.resourcemanager.scheduler.monitor.policies"
TUNING = "yarn.resourcemanager.monitor.capacity.preemption."
BY_PRIORITY = "ordering-policy.priority-utilization.underutilized-preemption.enabled"
EXEMPT = "disable_preemption"
EXEMPT_WITHIN = f"intra-queue-preemption.{EXEMPT}"
_POLICY = "org.apache.hadoop.yarn.server.resourcemanager.monitor.capacity.ProportionalCapacityPreemptionPolicy"
_SWITCHES = (BY_PRIORITY, "lazy-preemption-enabled")


def findings(tree: Tree) -> Iterator[Finding]:
    """The first cause only, since it makes the others moot."""
    written = [address for address in tree.document.settings if _is_about_preemption(tree, address)]
    if cause := obstacle(tree):
        if written:
            more = f" and {len(written) - 1:,} more" if written[1:] else ""
            message = f"The file has preemption settings ({_named(written[0])}{more}), but nothing is ever preempted: "
            yield _warning(tree, written[0], "off", f"{message}{cause}.")
        elif tree.site.flag(PREEMPTION) and is_switched_off_here(tree):
            message = f"Preemption is on in yarn-site.xml, but nothing is ever preempted: {cause}."
            yield _warning(tree, Address("", "", FOREIGN + PREEMPTION), "off", message)
    elif tree.site.flag(PREEMPTION) and (nothing := _nothing_to_take(tree)):
        yield nothing
    else:
        yield from _within_queues(tree, [each for each in written if each.key == EXEMPT_WITHIN])


def is_switched_off_here(tree: Tree) -> bool:
    """By this file, where yarn-site.xml has it on or may have. Every queue is then exempt."""
    may_be_on = tree.site.flag(PREEMPTION) or not tree.site.knows(PREEMPTION)
    return may_be_on and bool(tree.conf.yarn(PREEMPTION)) and not _is_on(tree, PREEMPTION)


def _is_about_preemption(tree: Tree, address: Address) -> bool:
    if address.queue:
        return address.key in (EXEMPT, EXEMPT_WITHIN)
    return address.key.startswith(FOREIGN + TUNING) or (address.key in _SWITCHES and tree.conf.flag(address.key))


def _named(address: Address) -> str:
    return f"{address.key} on {address.queue}" if address.queue else address.key.removeprefix(FOREIGN)


def _warning(tree: Tree, address: Address, cause: str, message: str) -> Finding:
    key = name_of(address) if address.key.startswith(FOREIGN) else address.key
    return tree.conf.warning("preemption-cannot-act", address.queue, key, message, facts=(cause,))


def _is_on(tree: Tree, name: str) -> bool:
    return java.configured_flag(tree.conf.yarn(name))


def obstacle(tree: Tree) -> str:
    """Why nothing is ever preempted. Empty if something may be."""
    site = tree.site
    if not site.flag(PREEMPTION) and site.knows(PREEMPTION):
        return f"preemption is off. Set {PREEMPTION} to true in yarn-site.xml, or remove these settings"
    if is_switched_off_here(tree):
        return f"this file turns off {PREEMPTION}. Remove that here"
    policies = java.trimmed_items(site.get(POLICIES))
    if policies and _POLICY not in policies and all(name.startswith("org.apache.hadoop.") for name in policies):
        return f"{POLICIES} has no policy that preempts. Add {_POLICY} to it in yarn-site.xml"
    if _is_on(tree, f"{TUNING}observe_only"):
        return f"{TUNING}observe_only is true. Set it to false"
    return ""


def _exempter(tree: Tree, queue: Queue) -> Queue | None:
    """The queue whose setting exempts this one. The nearest setting wins."""
    for each in queue.lineage():
        text = tree.conf.value(each.path, EXEMPT)
        if java.configured_flag(text) or not java.configured_flag(text, True):
            return each if java.configured_flag(text) else None
    return None


def _nothing_to_take(tree: Tree) -> Finding | None:
    """With one queue, nobody expects preemption between queues. Created queues may have other settings."""
    leaves = [queue for queue in tree.queues.values() if queue.leaf]
    if len(leaves) < 2 or any(queue.kind not in (Kind.LEAF, Kind.PARENT) for queue in tree.queues.values()):
        return None
    if any(_may_borrow(tree, queue) and not _exempter(tree, queue) for queue in leaves):
        return None
    exposed = [queue for queue in leaves if not _exempter(tree, queue)]
    if not exposed:
        tops = list(dict.fromkeys((_exempter(tree, queue) or queue).path for queue in leaves))
        message = (
            f"Preemption is on, but {EXEMPT} on {listing(tops, 4)} exempts every queue, so none can get its guarantee "
            "back. Set it to false on the queues that may lose containers."
        )
        return _warning(tree, Address("", tops[0], EXEMPT), "exempt", message)
    others = (INTRA_QUEUE_PREEMPTION, f"{TUNING}select_based_on_reserved_containers")
    if not tree.site.known or tree.conf.flag(BY_PRIORITY) or any(_is_on(tree, name) for name in others):
        return None
    which = "every queue" if len(exposed) == len(leaves) else "every queue that is not exempt"
    message = (
        f"Preemption is on, but has nothing to take back: the maximum of {which} is no more than its guarantee. Raise "
        "maximum-capacity on the queues that may use idle resources."
    )
    return _warning(tree, Address("", ROOT, "queues"), "capped", message)


def _may_borrow(tree: Tree, queue: Queue) -> bool:
    counted = len(tree.site.types) if isinstance(tree.calculator, DominantCalculator) else 1
    # A label that the queue has no settings for has no maximum either.
    return bool(tree.totals.keys() - queue.portions.keys()) or any(
        most > least * 1.0001
        for portion in queue.portions.values()
        for least, most in zip(portion.minimum[:counted], portion.maximum, strict=False)
    )


def _within_queues(tree: Tree, written: list[Address]) -> Iterator[Finding]:
    if not written:
        return
    if not _is_on(tree, INTRA_QUEUE_PREEMPTION) and (tree.site.known or tree.conf.yarn(INTRA_QUEUE_PREEMPTION)):
        message = (
            f"{EXEMPT_WITHIN} on {listing([each.queue for each in written], 4)} has no effect, because preemption "
            f"within queues is off. Set {INTRA_QUEUE_PREEMPTION} to true, or remove the setting."
        )
        yield _warning(tree, written[0], "off-within", message)
        return
    overruled: dict[Queue, list[Address]] = {}
    for address in written:
        queue = tree.queues.get(address.queue)
        if not queue or tree.conf.flag(f"{queue.path}.{EXEMPT_WITHIN}", True):
            continue
        if (top := _exempter(tree, queue)) and all(_exempter(tree, below) for below in queue.subtree()):
            overruled.setdefault(top, []).append(address)
    for top, addresses in overruled.items():
        message = (
            f"Applications in {listing([each.queue for each in addresses], 4)} never preempt each other, because "
            f"{EXEMPT} on {top.path} also turns off preemption within a queue. Set {EXEMPT} to false where you want it."
        )
        yield _warning(tree, addresses[0], "exempt-within", message)
