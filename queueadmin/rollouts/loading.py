"""A refresh or restart step: read, write, load, read back. Running it twice does no harm."""

import logging
import time
from contextlib import suppress
from typing import Any

from queueadmin.clusters.inventory import connector_for
from queueadmin.clusters.judging import loaded_checksum
from queueadmin.clusters.models import Blob
from queueadmin.clusters.observing import known_texts, note_snapshot, observe, weigh_snapshot
from queueadmin.clusters.revisions import note_stored
from queueadmin.connectors.base import Connector, ConnectorError, Moved, Refused, Stored, Unknown, Unreachable
from queueadmin.core.document import checksum
from queueadmin.core.plan import Action
from queueadmin.core.scheduler import ReadBack
from queueadmin.core.snapshot import Snapshot
from queueadmin.rollouts import contradictions
from queueadmin.rollouts.models import Phase, Progress, Purpose, Rollout, Step
from queueadmin.rollouts.progress import finish, has_begun, live_moved, mark, obstacle, record_loaded, remaining, wait
from queueadmin.rollouts.replan import UNCHANGED, follow_live, replan
from queueadmin.rollouts.turn import TakenOver, Turn
from queueadmin.rollouts.way_back import begin_undo, finish_undone, step_failed

READ_BACK_PAUSES = (0.0, 0.5, 1.0, 2.0, 4.0)
RETRY_SECONDS = 5
MAX_SETBACKS = 12

logger = logging.getLogger(__name__)


def load(turn: Turn, step: Step) -> float:
    """Returns the seconds to wait before the next turn."""
    try:
        connector = connector_for(turn.cluster)
        turn.allow(2 * connector.options.timeout)
        stored = connector.read_as(known_texts(turn.cluster, turn.rollout.written_id))
        before = _look_before(turn, step)
    except ConnectorError as error:
        return _set_back(turn, step, error)
    if not _begin(turn, step, stored, before):
        return 0
    try:
        _write(turn, step, connector, stored)
        _activate(turn, step, connector, before if checksum(stored.content) == step.config_id else None)
        _verify(turn, step, connector)
    except Moved as error:
        return _set_back(turn, step, error)
    except Refused as error:
        contradictions.note_refusal(turn, step, str(error))
        step_failed(turn, step, f"The scheduler refused it: {_sentence(error)}", in_doubt=False)
    except Unreachable as error:
        step_failed(turn, step, f"It did not get through: {_sentence(error)}", in_doubt=False)
    except Unknown as error:
        step_failed(turn, step, f"The result is unknown: {_sentence(error)}", in_doubt=True)
    except TakenOver:
        raise
    except Exception:
        logger.exception("%s broke off in mid-step", turn.rollout)
        step_failed(turn, step, "queueadmin itself failed; the server's log has the details.", in_doubt=True)
    return 0


def _sentence(error: Exception) -> str:
    return f"{str(error).rstrip('. ')}."


def _look_before(turn: Turn, step: Step) -> Snapshot | None:
    """A scheduler that is down stops a refresh before anything is written. It is a reason for a restart."""
    needed = step.action == Action.REFRESH and step.state == Progress.PENDING and step.purpose != Purpose.REPAIR
    with suppress(*(() if needed else (ConnectorError,))):
        return observe(turn.cluster)
    return None


def _set_back(turn: Turn, step: Step, error: ConnectorError) -> float:
    """The step changed nothing this turn. After a swap that lost a race, the next read records the outside edit."""
    with turn.locked() as rollout:
        moved = isinstance(error, Moved)
        step.setbacks += 1
        mark(step, Progress.PENDING if moved else Progress(step.state))
        if step.setbacks < MAX_SETBACKS and (moved or rollout.written_id):
            rollout.say_once(f"{_sentence(error)} Trying again.")
            return 0 if moved and step.setbacks == 1 else RETRY_SECONDS
        if rollout.written_id:
            state = f"The stored config may still be {rollout.written_id[:8]}, which is unverified: {error}"
            finish(rollout, Phase.HELD, f"{rollout.failure} {state}".strip(), hold_cluster=True)
        elif has_begun(rollout):
            mark(step, Progress.PENDING)
            wait(rollout, f"Waiting: {_sentence(error)}")
            return RETRY_SECONDS
        else:
            finish(rollout, Phase.FAILED, f"{_sentence(error)} {UNCHANGED}")
    return 0


def _begin(turn: Turn, step: Step, stored: Stored, before: Snapshot | None) -> bool:
    """Record the intent, unless the cluster is no longer what the step was planned for."""
    with turn.locked() as rollout:
        cluster = turn.cluster
        if rollout.written_id:
            ours = (rollout.written_id, loaded_checksum(cluster), rollout.expects.checksum)
            if checksum(stored.content) not in ours:
                _edited_in_mid_step(rollout, stored)
                return False
        else:
            note_stored(cluster, stored.content)
            if before:
                weigh_snapshot(cluster, before)
            if live_moved(rollout):
                _follow(rollout, step)
                return False
        if step.state == Progress.STARTED:
            rollout.say(f"Taking up an interrupted step. {step}", "warn")
            return True
        if before and step.purpose == Purpose.FORWARD and not has_begun(rollout) and not replan(rollout):
            return False
        loaded, last_seen = cluster.readable(loaded_checksum(cluster)), before or cluster.observed.snapshot
        step.process = last_seen.started if last_seen else ""
        step.tolerated = list(cluster.scheduler.read_back(loaded, before).mismatches) if loaded and before else []
        mark(step, Progress.STARTED)
        rollout.state = Phase.RUNNING if step.purpose == Purpose.FORWARD else Phase.RESTORING
        rollout.say(str(step))
        return True


def _follow(rollout: Rollout, step: Step) -> None:
    mark(step, Progress.PENDING)
    if has_begun(rollout) and obstacle(rollout):
        return  # The next turn waits.
    if step.purpose == Purpose.FORWARD:
        follow_live(rollout)
    else:
        begin_undo(rollout)


def _edited_in_mid_step(rollout: Rollout, stored: Stored) -> None:
    note_stored(rollout.cluster, stored.content)
    state = f"Something else wrote the config in mid-step. That file, {rollout.cluster.live}, was left in place."
    rollout.steps.filter(state=Progress.STARTED).update(state=Progress.FAILED)
    outcome = f"{rollout.failure} {state} What the scheduler has loaded is unknown.".strip()
    finish(rollout, Phase.HELD, outcome, hold_cluster=True)


def _write(turn: Turn, step: Step, connector: Connector[Any], stored: Stored) -> None:
    assert step.config_id
    earlier = turn.rollout.written_id
    with turn.locked() as rollout:
        rollout.written_id = step.config_id
        turn.extend(connector.options.timeout)
    if checksum(stored.content) == step.config_id:
        return
    try:
        connector.write(Blob.read(step.config_id), stored)
    except Moved:
        with turn.locked() as rollout:
            rollout.written_id = earlier
        raise
    turn.say(f"Wrote {turn.cluster.scheduler.filename}, checksum {step.config_id[:8]}.")


def _activate(turn: Turn, step: Step, connector: Connector[Any], before: Snapshot | None) -> None:
    if step.action == Action.REFRESH:
        turn.allow(connector.options.timeout)
        connector.refresh()
        turn.say("The scheduler accepted the refresh.")
    elif step.restarting and before and before.started != step.process:
        turn.say("The scheduler has restarted since this step began, so it is not restarted again.")
    else:
        with turn.locked():
            step.restarting = True
            step.save()
            turn.extend(connector.options.restart_timeout)
        connector.restart()
        turn.say("A new scheduler process is serving.")


def _verify(turn: Turn, step: Step, connector: Connector[Any]) -> None:
    assert step.config_id
    last = remaining(turn.rollout).exclude(config=None).last() == step
    if step.purpose == Purpose.REPAIR and not last:
        with turn.locked():
            mark(step, Progress.DONE)
        return
    snapshot, read_back = _read_back(turn, step, connector, tolerated=[] if last else step.tolerated)
    turn.allow(connector.options.timeout)
    try:
        stored = connector.read_as(known_texts(turn.cluster, step.config_id))
    except ConnectorError as error:
        raise Unknown(f"the stored config could not be read again ({error})") from error
    if checksum(stored.content) != step.config_id:
        with turn.locked() as rollout:
            _edited_in_mid_step(rollout, stored)
        return
    contradictions.note_acceptance(turn, step)
    with turn.locked() as rollout:
        mark(step, Progress.DONE)
        notes = {Purpose.FORWARD: "" if last else step.summary, Purpose.REPAIR: "restored", Purpose.UNDO: "undone"}
        record_loaded(rollout, step.config_id, notes[Purpose(step.purpose)])
        note_snapshot(turn.cluster, snapshot)
        unseen = sorted({address.key for address in read_back.unobservable})
        caveat = f" It does not report: {', '.join(unseen[:12])}{' and more' * (len(unseen) > 12)}." if unseen else ""
        rollout.say(f"Read back {turn.cluster.live}: all that the scheduler reports matches.{caveat}", "good")
        if not remaining(rollout).exists():
            conclude(turn, step)


def _read_back(turn: Turn, step: Step, connector: Connector[Any], tolerated: list[str]) -> tuple[Snapshot, ReadBack]:
    assert step.config_id
    document, problem = turn.cluster.document(step.config_id), ""
    for pause in READ_BACK_PAUSES:
        turn.allow(pause + connector.options.timeout)
        time.sleep(pause)
        try:
            snapshot = observe(turn.cluster)
        except ConnectorError as error:
            problem = f"the scheduler could not be read back ({error})"
            continue
        read_back = turn.cluster.scheduler.read_back(document, snapshot)
        mismatches = [each for each in read_back.mismatches if each not in tolerated]
        if not mismatches:
            return snapshot, read_back
        problem = f"the scheduler took the config but does not show it. {' '.join(mismatches[:5])}"
    raise Unknown(problem)


def conclude(turn: Turn, last: Step) -> None:
    """The steps have run out. The caller holds the lock."""
    rollout = turn.rollout
    if last.purpose == Purpose.FORWARD:
        since = f"went live; live is now {turn.cluster.live}" if live_moved(rollout) else "is live"
        finish(rollout, Phase.LIVE, f"{rollout.expects} {since}. It was read back from the scheduler.")
    elif last.purpose == Purpose.REPAIR:
        begin_undo(rollout)
    else:
        finish_undone(rollout)
