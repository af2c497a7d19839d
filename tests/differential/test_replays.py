"""To record again, remove a file and run `python -m tests.differential.replays --cases 8 --keep FILE`.

Add `--seed 0`, or for the layouts `--layouts --seed 1`.
"""

import pytest

from tests.differential import replays
from tests.differential.recording import FOLDER
from tests.differential.replay_cases import case
from tests.differential.replay_layouts import LAYOUTS, layout_case
from tests.differential.user_limits import real_workload


@pytest.mark.slow
def test_predictions_agree_with_what_the_real_scheduler_did():
    answers = replays.kept_answers(FOLDER / f"replays-{replays.VERSION}.json.xz")
    examples = [case(0, number) for number in range(8)]
    tried, right, misses = replays.score((each, answers[replays.question(each)]) for each in examples)
    assert right["moved, right way"] == tried["moved, right way"] >= 8, misses
    assert right["moved, within 20%"] >= replays.MARKS["moved, within 20%"] * tried["moved, within 20%"], misses
    assert right["steady, no false alarm"] >= tried["steady, no false alarm"] - 1 >= 12, misses


@pytest.mark.slow
def test_predictions_agree_on_nested_created_weighted_and_refreshed_queues():
    answers = replays.kept_answers(FOLDER / f"replay-layouts-{replays.VERSION}.json.xz")
    examples = [layout_case(1, number) for number in range(len(LAYOUTS))]
    tried, _, misses = replays.score((each, answers[replays.question(each)]) for each in examples)
    assert (misses, tried["moved, within 20%"] >= len(LAYOUTS)) == ([], True)


@pytest.mark.real
def test_predictions_agree_with_the_real_scheduler():
    """The scheduler breaks some ties by chance, so its answers are not compared with the kept ones."""
    examples = [case(0, number) for number in (0, 2)]
    with real_workload(replays.VERSION, {}) as workload:
        tried, _, misses = replays.score([(each, replays.really_run(workload, each)) for each in examples])
    assert (misses, tried["moved, within 20%"] >= 2) == ([], True)
