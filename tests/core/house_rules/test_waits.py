import pytest

from queueadmin.core.comparison import ConfigComparison
from queueadmin.core.house_rules.judge import Proposal, judge_change
from queueadmin.core.house_rules.validate import BadRule
from queueadmin.core.house_rules.waits import QueueWaits, Waits
from tests.core.house_rules.judging import NOW, blocked, rule_set, yarn, yunikorn

RULE = {"kind": "waits", "max": 2}


def blocked_by(*queues, config=None, **fields):
    config = config or yarn()
    return blocked(config, config, proposal=Proposal(waits=Waits(queues)), **RULE | fields)


@pytest.mark.parametrize(
    ("figures", "fields", "breaks"),
    [
        ({"to_start": (2, 5)}, {}, False),
        ({"to_start": (2, 5)}, {"ignore_seconds": 0}, True),
        ({"to_start": (0, 60)}, {}, False),
        ({"to_start": (0, 61)}, {}, True),
        ({"to_start": (600, 1199)}, {}, False),
        ({"to_start": (600, 1200)}, {}, True),
        ({"to_start": (600, 1000)}, {"max": 1.5}, True),
        ({"to_finish": (600, 1300)}, {}, True),
        ({"stopped": 1}, {}, True),
        ({"withheld": "It matches poorly."}, {}, True),
    ],
)
def test_what_breaks_it(figures, fields, breaks):
    assert blocked_by(QueueWaits("", "root.bi", **figures), **fields) == ["root.bi"] * breaks


def test_it_covers_its_own_queue_and_auto_created_ones():
    queues = [QueueWaits("", path, stopped=1) for path in ("root.bi", "root.bi.ann", "root.big")]
    assert blocked_by(*queues, under="root.bi") == ["root.bi", "root.bi.ann"]


def test_it_covers_a_queue_of_yunikorn_however_it_is_spelt():
    queues = [QueueWaits(partition, "root.ml", stopped=1) for partition in ("default", "gpu")]
    assert blocked_by(*queues, config=yunikorn("{name: ML}"), under="root.ML") == ["root.ml"]


@pytest.mark.parametrize(
    ("action", "exception", "waits"),
    [
        ("block", None, True),
        ("approve", None, True),
        ("warn", None, False),
        ("block", {}, False),
        ("block", {"queue": "root.bi"}, True),
        ("block", {"partition": "gpu"}, True),
    ],
)
def test_which_rules_wait_for_the_replay(action, exception, waits):
    rules = rule_set([] if exception is None else [{"expires": NOW.date(), **exception}], **RULE, action=action)
    judged = judge_change(rules, ConfigComparison(yarn(), yarn()), NOW, None, Proposal(waits=Waits(awaited=True)))
    assert (bool(judged.awaiting), judged.breaches) == (waits, ())


def test_a_later_replay_gives_only_what_was_missing():
    first = Waits((QueueWaits("", "a", (1, 2)), QueueWaits("", "b", withheld="?"), QueueWaits("", "c", withheld="?")))
    later = Waits(tuple(QueueWaits("", name, (1, 900)) for name in "abd"))
    assert first.filled_from(later) == Waits((first.queues[0], later.queues[1]))
    assert (first.filled_from(Waits(withheld="?")), Waits(withheld="?").filled_from(first)) == (first, first)


@pytest.mark.parametrize("fields", [{"max": None}, {"max": 1}, {"max": "50%"}, {"ignore_seconds": -1}, {"min": 1}])
def test_a_bound_that_makes_no_sense_is_refused(fields):
    with pytest.raises(BadRule, match=next(iter(fields))):
        rule_set(**RULE | fields)
