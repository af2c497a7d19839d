"""Queues whose room for masters is already full, while applications wait for it."""

from collections.abc import Iterator

from queueadmin.core.findings import Finding
from queueadmin.core.snapshot import LiveQueue, Resources, Snapshot, Work
from queueadmin.core.wording import counted, of_label
from queueadmin.schedulers.yarn import resources
from queueadmin.schedulers.yarn.conf import label_key
from queueadmin.schedulers.yarn.model import Tree
from queueadmin.schedulers.yarn.per_user import fixes
from queueadmin.schedulers.yarn.per_user.master_size import Master
from queueadmin.schedulers.yarn.per_user.room import FACTOR, Room
from queueadmin.schedulers.yarn.per_user.wording import amount
from queueadmin.schedulers.yarn.queue_settings import AM_PERCENT
from queueadmin.schedulers.yarn.resources import Vector

CODE = "masters-full"


def findings(tree: Tree, live: Snapshot | None, master: Master) -> Iterator[Finding]:
    """By the limits of this config, so the warning goes away in a draft that raises them."""
    if not (live and tree.sized):
        return
    for seen in live.queues:
        queue = tree.queues.get(seen.path)
        if queue and queue.leaf and seen.work and seen.work.waiting:
            for label in seen.work.masters:
                if finding := _Masters(Room(tree, queue, label), live, master.size).finding(seen, seen.work):
                    yield finding


class _Masters:
    def __init__(self, room: Room, live: Snapshot, size: Vector) -> None:
        self.room, self.live, self.size = room, live, size

    def finding(self, seen: LiveQueue, work: Work) -> Finding | None:
        room, key = self.room, label_key(self.room.label, AM_PERCENT)
        if told := self._told(work, room.all_masters(self._used)):
            whose, way_out = "its masters", key
            fix = fixes.masters_up_to(room, self.size, work.running, work.running + work.waiting)
        else:
            asking = [each for each in seen.users if each.waiting]
            full = ((each, self._told(each, room.masters(each.user, len(asking)).amounts)) for each in asking)
            work, told = next((pair for pair in full if pair[1]), (work, ""))
            whose, way_out = f"the masters of {work.user}", f"{key}, {FACTOR} or the capacity"
            fix = fixes.factor_up_to_ceiling([room])
        if not told:
            return None
        message = (
            f"{seen.path} has {counted(work.waiting, 'application')} waiting to start, because the room for {whose} "
            f"is full: {told}{of_label(room.label)}. To start more at once, raise {way_out}."
        )
        return room.tree.conf.warning(CODE, seen.path, key, message, fix, facts=(room.label,))

    def _told(self, work: Work, limit: Vector) -> str:
        """Empty if one more master fits."""
        room, held = self.room, self._vector(work.masters.get(self.room.label, {}))
        if room.tree.calculator.fits(resources.total((held, self.size), room.tree.site.zero), limit):
            return ""
        return f"they use {amount(room, held)}, and may use {amount(room, limit)}"

    def _used(self, path: str) -> Vector:
        queue = self.live.by_id.get(self.room.queue.id._replace(path=path))
        return self._vector(queue.used.get("", {}) if queue else {})

    def _vector(self, amounts: Resources) -> Vector:
        return resources.from_resources(amounts, self.room.tree.site.types)
