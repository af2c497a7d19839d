from datetime import timedelta

from queueadmin import clock
from queueadmin.outcomes.queries import ChangeOutcome


def test_a_check_whose_time_has_passed_is_not_promised_for_the_past():
    times = (None, clock.now() + timedelta(hours=1), clock.now() - timedelta(hours=1))
    assert [ChangeOutcome(next_check=each).is_due for each in times] == [False, False, True]
