"""After a failed step or a cancellation: back to a verified config, or a plain word that it could not be done."""

from contextlib import suppress
from dataclasses import replace

from queueadmin.clusters.inventory import connector_for
from queueadmin.clusters.judging import assess, loaded_checksum
from queueadmin.clusters.models import Blob, Cluster
from queueadmin.clusters.observing import known_texts, note_snapshot, observe
from queueadmin.connectors.base import ConnectorError
from queueadmin.core import plan
from queueadmin.core.document import checksum
from queueadmin.core.plan import Action
from queueadmin.core.snapshot import Environment, Snapshot
from queueadmin.rollouts.models import Phase, Progress, Purpose, Rollout, Step
from queueadmin.rollouts.progress import finish, has_written, live_moved, mark, record_loaded, set_steps
from queueadmin.rollouts.replan import SO_FAR, UNCHANGED, carry_origin
from queueadmin.rollouts.turn import Turn


def step_failed(turn: Turn, step: Step, reason: str, *, in_doubt: bool) -> None:
    with turn.locked() as rollout:
        rollout.say(reason, "bad")
        if step.purpose != Purpose.REPAIR:
            rollout.failure, rollout.in_doubt = rollout.failure or reason, in_doubt
        rollout.state, step.failure = Phase.RESTORING, reason
        mark(step, Progress.FAILING)
    take_back(turn, step)


def take_back(turn: Turn, step: Step) -> None:
    """Take the failed step's file off the cluster, then plan the repair from what the scheduler shows."""
    not_restored = _put_back(turn)
    snapshot = _look(turn)
    with turn.locked() as rollout:
        cluster = turn.cluster
        mark(step, Progress.FAILED)
        if snapshot:
            note_snapshot(cluster, snapshot)
        if not_restored:
            _hold(rollout, f"{_earlier_file(cluster)} could not be put back: {not_restored}")
        elif step.purpose == Purpose.REPAIR:
            _repair_failed(rollout, step.failure, snapshot)
        elif steps := _repair_steps(cluster, step, snapshot):
            set_steps(rollout, steps, Purpose.REPAIR)
        else:
            _hold(rollout, f"{_earlier_file(cluster)} is back, but {_state_of(cluster, snapshot)}")


def begin_undo(rollout: Rollout) -> None:
    """Take back the steps that went live. The caller holds the cluster's lock and the lease."""
    cluster = rollout.cluster
    assert cluster.live
    if not rollout.steps.filter(purpose=Purpose.FORWARD, state=Progress.DONE).exclude(config=None).exists():
        finish_undone(rollout)
        return
    if live_moved(rollout) and not carry_origin(rollout):
        finish(rollout, Phase.HELD, f"Later edits, up to {cluster.live}, conflict with undoing it. {SO_FAR}")
        return
    rollout.expects = cluster.live
    if rollout.origin_id == cluster.live.checksum:
        finish_undone(rollout)
        return
    back = assess(cluster, cluster.live.checksum, rollout.origin_id).plan
    tried = rollout.steps.filter(purpose=Purpose.UNDO, state=Progress.FAILED).exists()
    if tried or back.destructive or back.restarts:
        why = "failed too" if tried else "would itself be destructive"
        finish(rollout, Phase.HELD, f"{rollout.failure} Undoing the earlier steps {why}. {SO_FAR}".strip())
        return
    rollout.state = Phase.RESTORING
    *first, last = back.steps
    set_steps(rollout, [*first, replace(last, summary="go back to the earlier config")], Purpose.UNDO)


def finish_undone(rollout: Rollout) -> None:
    state = f"The cluster runs {rollout.cluster.live}, read back from the scheduler."
    if rollout.failure:
        finish(rollout, Phase.FAILED, f"{rollout.failure} The last good file is back. {state}")
    elif has_written(rollout):
        finish(rollout, Phase.CANCELLED, f"Cancelled, and the queues that it closed are open again. {state}")
    else:
        finish(rollout, Phase.CANCELLED, f"Cancelled. {UNCHANGED}")


def _earlier_file(cluster: Cluster) -> str:
    return "The last good file" if cluster.verified else "The earlier file, which was never seen loaded,"


def _put_back(turn: Turn) -> str:
    """Returns why it could not be done, if so."""
    connector, good = connector_for(turn.cluster), loaded_checksum(turn.cluster)
    try:
        turn.allow(2 * connector.options.timeout)
        stored = connector.read_as(known_texts(turn.cluster, good, turn.rollout.written_id))
        found = checksum(stored.content)
        if found not in (good, turn.rollout.written_id, turn.rollout.expects.checksum):
            return "someone edited it meanwhile, and their edit was left in place."
        if found != good:
            connector.write(Blob.read(good), stored)
            turn.say(f"Put back the last good file, {good[:8]}.")
    except ConnectorError as error:
        return str(error)
    with turn.locked() as rollout:
        rollout.written_id = good
    return ""


def _look(turn: Turn) -> Snapshot | None:
    turn.allow(connector_for(turn.cluster).options.timeout)
    with suppress(ConnectorError):
        return observe(turn.cluster)
    return None


def _repair_steps(cluster: Cluster, failed: Step, snapshot: Snapshot | None) -> tuple[plan.Step, ...]:
    good = cluster.readable(loaded_checksum(cluster))
    if good is None or failed.config_id is None:
        return ()
    steps: tuple[plan.Step, ...] = ()
    if snapshot:
        steps = cluster.scheduler.repair(good, cluster.document(failed.config_id), Environment.of(snapshot))
    restarted = failed.action == Action.RESTART and (snapshot is None or snapshot.started != failed.process)
    if restarted and (steps or snapshot is None):
        return (plan.Step(Action.RESTART, "start on the last good file", good.data),)
    return steps


def _repair_failed(rollout: Rollout, reason: str, snapshot: Snapshot | None) -> None:
    """A command that cannot run fails twice, and has then changed nothing: that needs no hold."""
    cluster = rollout.cluster
    if rollout.in_doubt or cluster.verified is None or snapshot is None or _differences(cluster, snapshot):
        _hold(
            rollout,
            f"{_earlier_file(cluster)} is back, but loading it failed ({reason}), and {_state_of(cluster, snapshot)}",
        )
        return
    record_loaded(rollout, loaded_checksum(cluster), "restored")
    rollout.say("The scheduler still shows the last good config, so nothing was half applied.")
    begin_undo(rollout)


def _differences(cluster: Cluster, snapshot: Snapshot) -> tuple[str, ...]:
    good = cluster.readable(loaded_checksum(cluster))
    return cluster.scheduler.read_back(good, snapshot).mismatches if good else ("That file cannot be read.",)


def _state_of(cluster: Cluster, snapshot: Snapshot | None) -> str:
    if snapshot is None:
        return "the scheduler does not answer, so what it runs is unknown."
    if differences := _differences(cluster, snapshot):
        return f"the scheduler differs from it. {' '.join(differences[:5])}"
    return "although the scheduler's queues match it, settings that it does not report are unknown."


def _hold(rollout: Rollout, state: str) -> None:
    finish(rollout, Phase.HELD, f"{rollout.failure} {state}", hold_cluster=True)
