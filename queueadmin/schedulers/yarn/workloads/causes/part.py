"""The Capacity Scheduler behind the interface for the causes of waiting."""

from collections import Counter, defaultdict

from queueadmin.core.parts.waiting import WaitingCauses
from queueadmin.core.snapshot import Environment
from queueadmin.core.workloads.causes import Cause, Moment, Wait
from queueadmin.schedulers.yarn import resources
from queueadmin.schedulers.yarn.document import YarnDocument
from queueadmin.schedulers.yarn.resources import Vector
from queueadmin.schedulers.yarn.tree import build
from queueadmin.schedulers.yarn.workloads.causes import kinds
from queueadmin.schedulers.yarn.workloads.causes.limits import Limits
from queueadmin.schedulers.yarn.workloads.causes.moment import waits


class YarnWaitingCauses(WaitingCauses[YarnDocument]):
    _last: tuple[YarnDocument, Environment, Limits] | None = None
    """A recording asks about thousands of moments, and adding up the nodes for each would take most of the time."""

    def waits(self, document: YarnDocument, environment: Environment, moment: Moment) -> list[Wait]:
        if not (self._last and self._last[0] is document and self._last[1] is environment):
            self._last = document, environment, self._limits(document, environment)
        return waits(self._last[2], moment)

    def describe(self, cause: Cause) -> str:
        return kinds.describe(cause)

    def cannot_show(self, document: YarnDocument, environment: Environment) -> tuple[str, ...]:
        if environment.nodes is not None:
            return ()
        return (
            "Without the nodes, a percentage is no amount. So a full cluster is not found, nor a ceiling, "
            "a user limit or a limit on masters that rests on a percentage, unless the scheduler named it.",
        )

    def _limits(self, document: YarnDocument, environment: Environment) -> Limits:
        tree = build(document, self.scheduler.version, environment)
        sizes: defaultdict[str, Counter[Vector]] = defaultdict(Counter)
        for node in environment.nodes or ():
            if any(size := resources.from_resources(node.usable, tree.site.types)):
                sizes[node.label][size] += 1
        return document.derived(Limits, tree, None if environment.nodes is None else dict(sizes))
