import pytest
from msgspec.structs import replace

from queueadmin.outcomes.harm import harm_to
from queueadmin.outcomes.measure import MeasuredQueue
from queueadmin.outcomes.reports import PredictedQueue

TRIPLED = MeasuredQueue(
    partition="", queue="root.bi", jobs=100, timed=100, seconds=900, new_seconds=900, old_seconds=300, slower=60
)
SAME = replace(TRIPLED, seconds=300, new_seconds=300, slower=0)


def told(factor=1, stopped=0):
    return [PredictedQueue("", "root.bi", 200, 200 * factor, stopped, [])]


@pytest.mark.parametrize(
    ("queue", "predicted", "usual_rejected", "hurt"),
    [
        pytest.param(TRIPLED, [], None, True, id="no prediction"),
        pytest.param(TRIPLED, told(1.2), None, True, id="much worse than predicted"),
        pytest.param(TRIPLED, told(2.5), None, False, id="a donor's predicted loss"),
        pytest.param(replace(SAME, seconds=400, new_seconds=400, slower=20), told(0.2), None, False, id="no gain"),
        pytest.param(replace(TRIPLED, slower=3), told(), None, False, id="a few odd jobs"),
        pytest.param(replace(TRIPLED, timed=5000), told(), None, False, id="a small part of the jobs"),
        pytest.param(replace(TRIPLED, seconds=30, new_seconds=30, old_seconds=5), told(), None, False, id="seconds"),
        pytest.param(replace(TRIPLED, new_seconds=310), told(), None, False, id="a later change did it"),
        pytest.param(replace(TRIPLED, seconds=310), told(), None, False, id="a later change cured it"),
        pytest.param(replace(TRIPLED, old_seconds=None), told(), None, False, id="no figure"),
        pytest.param(replace(SAME, stuck=40), told(), None, True, id="jobs never start"),
        pytest.param(replace(SAME, rejected=40), told(), 1, True, id="new rejections"),
        pytest.param(replace(SAME, rejected=40), told(), 30, False, id="the usual rejections"),
        pytest.param(replace(SAME, rejected=40), told(stopped=9), 0, False, id="predicted rejections"),
        pytest.param(replace(SAME, rejected=40), told(), None, False, id="rejections in another queue"),
    ],
)
def test_what_counts_as_harm(queue, predicted, usual_rejected, hurt):
    assert bool(harm_to(queue, predicted, usual_rejected)) == hurt
