from dataclasses import replace

import msgspec
import pytest

from queueadmin.core.document import BadEdit
from queueadmin.core.snapshot import Environment
from queueadmin.core.workloads.recording import Outcome, Period, RecordedApplication
from queueadmin.core.workloads.replay import wording
from queueadmin.core.workloads.replay.jobs import ConfigFrom
from queueadmin.core.workloads.replay.predict import predict
from queueadmin.core.workloads.replay.prediction import LoadChange, Move, NodeChange, Prediction, Quality, WhatIf
from queueadmin.core.workloads.replay.record import record
from queueadmin.core.workloads.replay.replayer import Replayer
from queueadmin.schedulers.yarn.reporting import PREEMPTION
from queueadmin.schedulers.yarn.workloads.replay import simulation
from tests.schedulers.yarn.texts import document
from tests.schedulers.yarn.workloads.replays import OPEN, TIGHT, YARN, cluster, job, recorded, usual_hour


def predicted(proposed, recording=None, *, live=TIGHT, **more):
    more = {"ran": [ConfigFrom(0, document(live))], "environment": cluster()} | more
    recording = recording or recorded(settings=live, environment=more["environment"])
    return predict(YARN, recording, live=document(live), proposed=document(proposed), **more)


def queue(prediction, name="root.etl"):
    return next(each for each in prediction.queues if each.queue == name)


def test_a_raised_limit_shortens_the_jobs_that_it_held():
    prediction = predicted(OPEN)
    etl = queue(prediction)
    assert prediction.summary == "root.etl's jobs would have finished in 100 seconds instead of 7 minutes."
    assert (etl.recorded.mean_total_seconds, etl.predicted.mean_total_seconds, etl.before) == (400, 100, etl.recorded)
    assert (prediction.match.quality, prediction.match.close_share, prediction.losers) == (Quality.GOOD, 1, [])
    assert msgspec.json.decode(msgspec.json.encode(prediction), type=Prediction) == prediction == predicted(OPEN)


def test_the_series_adds_up_to_the_time_of_all_jobs():
    prediction = predicted(OPEN)
    before, after = msgspec.structs.astuple(prediction.series)
    assert (prediction.step_seconds, len(before)) == (60, 60)
    assert [sum(before) * 60, sum(after) * 60] == pytest.approx([6 * 400 + 12 * 60, 6 * 100 + 12 * 60], rel=0.01)


def test_a_loss_is_told_beside_a_gain_and_names_its_users():
    prediction = predicted(OPEN | {"root.adhoc.user-limit-factor": "0.05"})
    assert prediction.summary == (
        "root.adhoc's jobs would have finished in 5 minutes instead of 60 seconds; "
        "root.etl's in 100 seconds instead of 7 minutes."
    )
    assert [(each.user, each.jobs, each.predicted_seconds) for each in prediction.losers] == [("bob", 12, 300)]


def test_a_change_without_effect_gives_back_the_recording():
    recording = recorded()
    for each in recording.applications:
        each.started += 3
    prediction = predicted(TIGHT | {"root.etl.maximum-applications": "999"}, recording)
    assert [each.predicted for each in prediction.queues] == [each.recorded for each in prediction.queues]
    assert prediction.summary == "Every queue's jobs would have taken about as long as before."


def test_jobs_follow_a_changed_rule():
    live = TIGHT | {"queue-mappings": "u:ann:etl"}
    etl = queue(predicted(TIGHT | {"queue-mappings": "u:ann:adhoc"}, live=live))
    assert (etl.moved, etl.predicted.mean_total_seconds) == ([Move("root.adhoc", 6)], 100)


def test_a_changed_rule_for_a_group_needs_the_users_groups():
    live, proposed = (TIGHT | {"queue-mappings": f"g:data:{name}"} for name in ("etl", "adhoc"))
    recording = recorded()
    assert "such as the users' groups" in queue(predicted(proposed, recording, live=live)).withheld
    assert queue(predicted(live | OPEN, recording, live=live)).withheld == ""
    for each in recording.applications:
        each.groups = ("data",) if each.user == "ann" else ()
    assert queue(predicted(proposed, recording, live=live)).moved == [Move("root.adhoc", 6)]


THREE = OPEN | {"root.queues": "etl,adhoc,default", "root.adhoc.capacity": "20", "root.default.capacity": "20"}
ONBOARDED = THREE | {"root.queues": "etl,adhoc,default,fraud", "root.etl.capacity": "50", "root.fraud.capacity": "10"}


def with_rules(rules, live):
    """cat's groups are unknown. Her jobs in root.default come just before bob's in root.adhoc."""
    jobs = [*usual_hour(), *(job(10, 60, at=at, queue="root.default", user="cat") for at in range(5, 3600, 300))]
    recording = recorded(sorted(jobs, key=lambda each: each.submitted), live)
    for each in recording.applications:
        each.groups = None if each.user == "cat" else ("staff",)
    prediction = predicted(live | ONBOARDED | {"queue-mappings": rules}, recording, live=live)
    return {each.queue for each in prediction.queues if each.withheld}


@pytest.mark.parametrize(
    ("rules", "withheld"),
    [
        ("", set()),
        ("u:dan:fraud", set()),
        ("g:fraud:fraud", {"root.default"}),
        ("g:fraud:fraud,g:risk:fraud", {"root.default"}),
        ("g:fraud:fraud,g:risk:adhoc", {"root.default", "root.adhoc"}),
        ("u:cat:%primary_group", {"root.default", "root.adhoc", "root.etl"}),
        (",".join(f"g:team{n}:fraud" for n in range(5)), {"root.default", "root.adhoc", "root.etl"}),
    ],
)
def test_a_new_rule_takes_the_figures_only_of_queues_that_it_may_affect(rules, withheld):
    assert with_rules(rules, THREE | {"root.adhoc.max-parallel-apps": "1"}) == withheld


def test_without_a_rule_that_overruled_them_nobody_knows_where_jobs_go():
    live = TIGHT | {"queue-mappings": "u:ann:etl", "queue-mappings-override.enable": "true"}
    assert "the queue that a job named" in predicted(TIGHT, live=live).withheld
    assert queue(predicted(live | {"queue-mappings": "u:ann:adhoc"}, live=live)).moved == [Move("root.adhoc", 6)]


def test_a_few_small_jobs_that_may_go_anywhere_leave_a_busy_queue_its_figures():
    live = TIGHT | {"queue-mappings": "u:cat:adhoc", "queue-mappings-override.enable": "true"}
    jobs = [job(at=5, queue="root.adhoc", user="cat"), *(job(10, at=at) for at in range(10, 3000, 200))]
    prediction = predicted(TIGHT, recorded(jobs, live), live=live)
    assert "the queue that a job named" in queue(prediction, "root.adhoc").withheld
    assert queue(prediction).predicted.mean_total_seconds == 100


@pytest.mark.parametrize(
    ("site", "sentence", "quality"),
    [
        (None, "It is taken to be on", Quality.FAIR),
        ({PREEMPTION: "false"}, "Preemption is off in yarn-site.xml", Quality.POOR),
    ],
)
def test_recorded_preemptions_count_unless_the_settings_say_otherwise(site, sentence, quality):
    jobs = [job(99, 3000), *(job(10, 60, at=at, queue="root.adhoc") for at in range(10, 2900, 280))]
    recording = recorded(jobs, OPEN, cluster(5, {PREEMPTION: "true"}), end=7200)
    prediction = predicted(OPEN, recording, live=OPEN, environment=replace(cluster(), site=site))
    assert any(sentence in each for each in prediction.cannot_know)
    assert queue(prediction, "root.adhoc").match.quality is quality


def test_jobs_that_never_started_take_room_once_a_raised_limit_lets_them_in():
    live, jobs = OPEN | {"root.etl.max-parallel-apps": "1"}, [job(49, at=at) for at in range(60)]
    replayer = Replayer(YARN, recorded(jobs, live), [ConfigFrom(0, document(live))], cluster())
    assert replayer.recording.applications[-1].started is None
    [[tasks]] = replayer.jobs[-1].stages
    assert (tasks.count, tasks.seconds) == (49, 100)


def test_unknown_preemption_is_said_to_count_as_off():
    unknown, known = (predicted(OPEN, environment=replace(cluster(), site=site)).cannot_know for site in (None, {}))
    assert [each.split(".")[0] for each in unknown if each not in known] == ["Whether preemption is on"]


def test_a_replay_that_would_not_end_is_given_up(monkeypatch):
    monkeypatch.setattr(simulation, "_MOST_STEPS", 500)
    recording = recorded()
    recording.applications[0].samples, recording.applications[0].memory_seconds = [], 1e20
    prediction = predicted(OPEN, recording)
    assert ("would not end soon" in prediction.withheld, prediction.match) == (True, None)


def test_a_job_that_named_its_queue_does_not_follow_a_rule():
    recording = recorded()
    for each in recording.applications:
        each.asked_queue = each.queue
    live = TIGHT | {"queue-mappings": "u:ann:etl"}
    assert queue(predicted(TIGHT | {"queue-mappings": "u:ann:adhoc"}, recording, live=live)).moved == []


@pytest.mark.parametrize(
    ("change", "sentence"),
    [
        ({"root.etl.state": "STOPPED"}, "6 jobs of root.etl would have been rejected."),
        ({"root.etl.maximum-application-lifetime": "200"}, "6 jobs of root.etl would have never finished."),
    ],
)
def test_jobs_that_would_be_stopped_are_told_first(change, sentence):
    prediction = predicted(TIGHT | change)
    assert (prediction.summary, queue(prediction).predicted.mean_total_seconds) == (sentence, None)
    assert [(each.user, each.stopped) for each in prediction.losers] == [("ann", 6)]


@pytest.mark.parametrize(("since", "jobs"), [(0, 7), (3500, 1)])
def test_a_job_that_still_ran_at_the_end_counts_for_its_user_when_it_is_rejected(since, jobs):
    others = [each for each in usual_hour() if each.user == "bob" or each.submitted >= since]
    prediction = predicted(TIGHT | {"root.etl.state": "STOPPED"}, recorded([*others, job(at=3550)]))
    assert queue(prediction).predicted.rejected == jobs
    assert [(each.user, each.jobs, each.stopped) for each in prediction.losers] == [("ann", jobs, jobs)]


def test_losing_the_slow_jobs_is_no_gain():
    jobs = [job(1, 500 if at % 600 else 50, at=at) for at in range(0, 3000, 150)]
    prediction = predicted(OPEN | {"root.etl.maximum-application-lifetime": "200"}, recorded(jobs, OPEN), live=OPEN)
    assert prediction.summary == "15 jobs of root.etl would have never finished."


def test_a_job_that_was_rejected_stays_so_and_makes_no_queue():
    recording = recorded()
    for name in ("root.etl", "<no such>"):
        ended = {"submitted": 3590, "finished": 3590, "outcome": Outcome.REJECTED}
        recording.applications.append(RecordedApplication(id=name, user="cy", queue=name, **ended))
    prediction = predicted(OPEN, recording)
    assert (len(prediction.queues), queue(prediction).recorded.rejected, queue(prediction).predicted.rejected) == (
        2,
        1,
        1,
    )


def test_the_configs_that_really_ran_are_replayed_each_from_its_time():
    ran = [ConfigFrom(0, document(TIGHT)), ConfigFrom(1700, document(OPEN))]
    recording = record(YARN, usual_hour(), ran, cluster(), Period(0, 3600), 30)
    told = []
    etl = queue(predicted(TIGHT, recording, live=OPEN, ran=ran, progress=told.append))
    totals = [each.mean_total_seconds for each in (etl.recorded, etl.before, etl.predicted)]
    assert (totals, etl.match.close_share) == (pytest.approx([250, 100, 400], rel=0.1), 1)
    assert told == pytest.approx([0, 1 / 3, 2 / 3])


def test_what_if_there_were_more_or_fewer_nodes():
    more, fewer = (predicted(TIGHT, what_if=WhatIf(NodeChange(count))) for count in (5, -2))
    assert more.summary == "With 5 more nodes, root.etl's jobs would have finished in 3 minutes instead of 7."
    assert queue(fewer).predicted.mean_total_seconds > 550


def test_what_if_a_queue_had_more_or_fewer_jobs():
    double, half = (predicted(TIGHT, what_if=WhatIf(load=LoadChange("root.etl", factor))) for factor in (2, 0.5))
    assert queue(double).predicted.mean_total_seconds > 600
    assert (queue(half).predicted.jobs, queue(half).predicted.mean_total_seconds) == (3, 400)


@pytest.mark.parametrize(
    ("what_if", "message"),
    [
        (WhatIf(NodeChange(-5)), "At least one must stay"),
        (WhatIf(NodeChange(1, "fast")), "no nodes of label fast"),
        (WhatIf(load=LoadChange("root.ml", 2)), "root.ml had no jobs"),
        (WhatIf(load=LoadChange("root.etl", float("nan"))), "from 0 to 10"),
    ],
)
def test_a_bad_what_if_is_refused(what_if, message):
    with pytest.raises(BadEdit, match=message):
        predicted(TIGHT, what_if=what_if)


def test_a_queue_that_the_replay_does_not_match_gets_no_figure():
    prediction = predicted(OPEN | {"root.etl.maximum-capacity": "90"}, recorded(), live=OPEN)
    etl = queue(prediction)
    assert (etl.match.quality, etl.predicted, etl.series) == (Quality.POOR, None, None)
    assert queue(prediction, "root.adhoc").predicted.mean_total_seconds == 60
    assert prediction.summary.endswith("There is no figure for root.etl.")


def test_a_queue_with_a_feature_that_is_not_modelled_gets_no_figure():
    sized = {"root.etl.ordering-policy": "fair", "root.etl.ordering-policy.fair.enable-size-based-weight": "true"}
    assert "size-based weights" in queue(predicted(TIGHT | sized)).withheld


@pytest.mark.parametrize(
    ("recording", "more", "reason"),
    [
        (lambda: recorded(usual_hour()[:9]), {}, "Only 9 jobs began and ended"),
        (lambda: recorded([job(at=at) for at in range(12)], end=600), {}, "covers only 10 minutes"),
        (lambda: msgspec.structs.replace(recorded(), gaps=(Period(0, 1800),)), {}, "Nothing was recorded for 50%"),
        (recorded, {"environment": Environment()}, "needs to know the cluster's nodes"),
        (
            recorded,
            {
                "environment": replace(cluster(), nodes=cluster().nodes[:1]),
                "live": TIGHT | {"root.adhoc.user-limit-factor": "0.3"},
            },
            "poorly",
        ),
    ],
)
def test_without_enough_to_go_on_there_is_no_figure(recording, more, reason):
    prediction = predicted(OPEN, recording(), **more)
    assert reason in prediction.withheld == prediction.summary
    assert ({each.predicted for each in prediction.queues}, prediction.series) == ({None}, None)


def test_a_recording_without_samples_says_what_it_understates():
    recording = recorded(
        settings=OPEN | {"root.etl.max-parallel-apps": "1"}, jobs=[job(4, 300, at=at) for at in range(0, 1200, 100)]
    )
    for each in recording.applications:
        each.samples, each.master = [], None
    prediction = predicted(OPEN, recording, live=OPEN | {"root.etl.max-parallel-apps": "1"})
    assert queue(prediction).predicted.mean_total_seconds == 300
    assert "does not show what running jobs asked for" in prediction.summary


@pytest.mark.parametrize(
    ("new", "old", "text"),
    [
        (360, 2460, "6 minutes instead of 41"),
        (160, 200, "2.7 minutes instead of 3.3"),
        (9000, 1, "2.5 hours instead of 1 second"),
    ],
)
def test_two_times_are_told_apart(new, old, text):
    assert wording.instead_of(new, old) == text
