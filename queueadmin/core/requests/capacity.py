"""The ways to give a queue more capacity, or to add a queue that has some."""

from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace

from queueadmin.core import units
from queueadmin.core.comparison import CheckedConfig
from queueadmin.core.document import BadEdit, Document, QueueId
from queueadmin.core.operations import Add
from queueadmin.core.parts.acls import Principals
from queueadmin.core.requests.access import require_plain_names
from queueadmin.core.requests.donors import MOST_TAKEN, MOST_TOGETHER, Donors, Gifts, History, lineage
from queueadmin.core.requests.proposal import Proposal
from queueadmin.core.requests.transfer import transferred
from queueadmin.core.workloads.advice.resharing import share_of

MOST_TRIED = 8


@dataclass(frozen=True)
class Wanted:
    resource: str
    amount: int
    history: History = field(default_factory=History)
    donor: QueueId | None = None
    """An operator's choice."""
    locked: Collection[QueueId] = ()


def more_capacity(checked: CheckedConfig, queue: QueueId, wanted: Wanted) -> Iterator[Proposal]:
    """The best first. Raises BadEdit if there is none."""
    _require_counted(checked, queue, wanted.resource)
    donors = Donors(checked, queue, wanted.resource, wanted.history, wanted.locked)
    options = donors.chosen(wanted.donor, wanted.amount) if wanted.donor else donors.options(wanted.amount)
    if not options:
        whole = share_of(checked, lineage(queue)[-1], "").ceiling.get(wanted.resource, 0)
        if 0 < whole < wanted.amount:
            raise BadEdit(f"The whole cluster has only {units.quantity(wanted.resource, whole)}.")
        raise BadEdit(
            f"The other queues cannot spare {units.quantity(wanted.resource, wanted.amount)}. Without an operator, at "
            f"most {MOST_TOGETHER} queues give, and each keeps {units.percent(1 - MOST_TAKEN)} of its capacity."
        )
    problems, tried = [], options[:MOST_TRIED]
    for gifts in tried:
        try:
            document = transferred(checked, queue, wanted.resource, gifts)
        except BadEdit as problem:
            problems.append(problem)
        else:
            yield Proposal(document, f"An operator chose {wanted.donor}." if wanted.donor else donors.why(gifts))
    if len(problems) == len(tried):
        raise problems[0]


def new_queue(
    checked: CheckedConfig, parent: QueueId, name: str, who: Principals, wanted: Wanted
) -> Iterator[Proposal]:
    require_plain_names(who)
    if checked.is_leaf(parent):
        raise BadEdit(f"{parent} runs jobs itself, so it cannot have queues below it. Choose another place.")
    users, groups = tuple(sorted(who.users)), tuple(sorted(who.groups))
    added = Add(queue=parent.path, partition=parent.partition, name=name, users=users, groups=groups)(checked)
    grown, queue = replace(checked, document=added), added.child_id(parent, name)
    # An only child can start with all that its parent has.
    left = wanted.amount - share_of(grown, queue, "").guaranteed.get(wanted.resource, 0)
    if left <= 0:
        yield Proposal(added)
        return
    for document, why in more_capacity(grown, queue, replace(wanted, amount=left)):
        yield Proposal(_with_other_resource(grown, document, queue, wanted), why)


def _require_counted(checked: CheckedConfig, queue: QueueId, resource: str) -> None:
    whole = share_of(checked, lineage(queue)[-1], "")
    if resource in whole.unenforced:
        raise BadEdit(f"This cluster does not share out {units.noun(resource)}. Ask for memory instead.")
    if not (whole.ceiling.get(resource) or whole.guaranteed.get(resource)):
        raise BadEdit("The size of the cluster is not known, so an operator must work out the share.")


def _with_other_resource(before: CheckedConfig, document: Document, queue: QueueId, wanted: Wanted) -> Document:
    """Where shares are amounts, memory brings no cores with it. The queue gets them from the same donors."""
    other = units.VCORE if wanted.resource == units.MEMORY else units.MEMORY
    after, whole = replace(before, document=document), share_of(before, lineage(queue)[-1], "").ceiling
    siblings = document.queues[lineage(queue)[1]].children
    donors = Donors(after, queue, other, History(), wanted.locked)
    if donors.has(queue) or not (whole.get(other) and any(map(donors.has, siblings))):
        return document
    step = units.GB if other == units.MEMORY else 1000
    amount = max(1, round(wanted.amount * whole[other] / whole[wanted.resource] / step)) * step

    def gave(gifts: Gifts) -> bool:
        return all(each in lineage(queue) or share_of(before, each, "") != share_of(after, each, "") for each in gifts)

    for gifts in sorted(donors.options(amount), key=gave, reverse=True)[:MOST_TRIED]:
        with suppress(BadEdit):
            return transferred(after, queue, other, gifts)
    raise BadEdit(f"No queue can spare the {units.quantity(other, amount)} that {queue} needs too.")
