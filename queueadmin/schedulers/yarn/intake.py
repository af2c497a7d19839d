"""What meets a job or a reservation that names a queue. Mapping rules are left out: they go by the user."""

from queueadmin.core import units
from queueadmin.core.snapshot import Door, Intake
from queueadmin.schedulers.yarn.model import RUNNING, Kind, Queue, Tree
from queueadmin.schedulers.yarn.resources import DominantCalculator


def intake(tree: Tree, name: str) -> Intake:
    if not (queue := tree.find(name)):
        return Intake(Door.AMBIGUOUS if name in tree.by_name else _unlisted(tree, name))
    if queue.kind is Kind.RESERVABLE:
        portion = tree.portion(queue)
        room = {units.MEMORY: portion.minimum[0] * units.MB}
        if isinstance(tree.calculator, DominantCalculator):
            room[units.VCORE] = portion.minimum[1] * 1000
        return Intake(_door(queue, Door.OPEN), queue.path, True, portion.absolute_capacity, room if tree.sized else {})
    return Intake(_door(queue, Door.OPEN) if queue.leaf else Door.PARENT, queue.path)


def _unlisted(tree: Tree, path: str) -> Door:
    levels = 0
    while path and path not in tree.queues:
        path, levels = path.rpartition(".")[0], levels + 1
    above = tree.queues.get(path)
    if above and (above.kind is Kind.V2 or (above.kind is Kind.V1 and levels == 1)):
        return _door(above, Door.ON_DEMAND)
    return Door.MISSING


def _door(queue: Queue, when_running: Door) -> Door:
    return when_running if queue.state == RUNNING else Door.STOPPED
