import pytest

from queueadmin.core import units
from queueadmin.core.workloads.replay.prediction import Match, Quality
from queueadmin.core.workloads.replay.wording import duration, poor_match


@pytest.mark.parametrize("seconds", [600, 5969, 5971, 6360, 7190, 9000])
def test_a_sentence_has_the_figure_of_the_table_below_it(seconds):
    assert duration(seconds).startswith(units.duration(seconds))


def test_jobs_that_no_replay_finishes_get_no_mean_of_zero():
    said = poor_match(Match(quality=Quality.POOR, close_share=0, recorded_mean_seconds=0, replayed_mean_seconds=0))
    assert "another config" in said
    assert "0 seconds" not in said
