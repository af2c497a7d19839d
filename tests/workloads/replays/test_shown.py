"""Which rows of a replay a reviewer sees at once."""

from msgspec.structs import replace

from queueadmin.core.workloads.replay.figures import figures_of
from queueadmin.core.workloads.replay.prediction import LoadChange, Move, Prediction, QueuePrediction, WhatIf
from queueadmin.web.replay.figures import Shown

USUAL = replace(figures_of([]), jobs=20, mean_wait_seconds=10, mean_total_seconds=600.0, p95_total_seconds=900)


def queue(name, before=USUAL, moved=(), **after):
    own = {"before": before, "predicted": before and replace(before, **after), "moved": list(moved)}
    return QueuePrediction(queue=name, partition="", recorded=USUAL, withheld="", match=None, series=None, **own)


def shown(*queues, load=None):
    rest = {"summary": "", "withheld": "", "match": None, "losers": [], "series": None, "cannot_know": []}
    rest |= {"period": (0, 1), "jobs": 1, "step_seconds": 1}
    return Shown(Prediction(what_if=WhatIf(load=load), queues=list(queues), **rest), "")


def test_every_effect_comes_before_the_queues_that_hardly_change():
    table = shown(
        *(queue(f"root.q{number}", mean_total_seconds=601) for number in range(9)),
        queue("root.unknown", before=None),
        queue("root.preempted", preempted=40),
        queue("root.tail", p95_total_seconds=2000),
        queue("root.moved", moved=[Move("root.other", 3)]),
    )
    assert [row.name for row in table.first_rows] == ["root.preempted", "root.tail", "root.moved", "root.unknown"]
    assert [row.is_quiet for row in table.more_rows] == [True] * 9


def test_the_jobs_of_a_queue_that_live_has_removed_are_accounted_for():
    table = shown(queue("root.gone", before=replace(figures_of([]), jobs=20, rejected=20)), queue("root.a", rejected=5))
    assert [(row.name, row.rejected, row.rejected_by_live) for row in table.rows] == [
        ("root.a", 5, 0),
        ("root.gone", 0, 20),
    ]


def test_a_time_under_live_that_is_not_the_recorded_one_is_explained():
    slower = replace(USUAL, mean_total_seconds=900.0)
    assert shown(queue("root.a", slower, mean_total_seconds=60)).really.endswith("jobs really took 10 minutes.")
    assert not shown(queue("root.a", mean_total_seconds=60)).really
    assert not shown(queue("root.a", slower, rejected=5)).really
    halved = shown(queue("root.a", slower, jobs=10), load=LoadChange("root.a", 0.5))
    assert (len(halved.first_rows), halved.really) == (1, "")
