import re
from dataclasses import replace
from datetime import UTC, datetime

import pytest

from queueadmin.core.comparison import CheckedConfig
from queueadmin.core.document import BadEdit, QueueId
from queueadmin.core.house_rules.rule import Rule, RuleSet
from queueadmin.core.units import GB, MEMORY
from queueadmin.core.workloads.advice import wording
from queueadmin.core.workloads.advice.advice import Effect, Result
from queueadmin.core.workloads.advice.fix_waiting import fix_waiting
from queueadmin.core.workloads.advice.right_size import right_size
from queueadmin.core.workloads.advice.trials import Bench, Trial, blocked_by
from queueadmin.core.workloads.recording import Period
from queueadmin.core.workloads.replay.jobs import ConfigFrom
from queueadmin.core.workloads.replay.record import record
from queueadmin.core.workloads.replay.replayer import Replayer
from queueadmin.schedulers.yunikorn.scheduler import YuniKorn
from tests.schedulers.yarn.texts import document
from tests.schedulers.yarn.workloads.replays import OPEN, TIGHT, YARN, cluster, job, usual_hour
from tests.schedulers.yunikorn.workloads.replay_scenes import config, limit, queue

ETL, ROOT = QueueId("", "root.etl"), QueueId("", "root")
YUNIKORN = YuniKorn("1.8.0")


def bench(settings, jobs=None, scheduler=YARN, rules=(), **options):
    live = scheduler.read(settings.encode()) if isinstance(settings, str) else document(settings)
    ran, jobs = [ConfigFrom(0, live)], sorted(jobs or usual_hour(), key=lambda each: each.submitted)
    recording = record(scheduler, jobs, ran, cluster(), Period(0, 7200), 30)
    forbidden = blocked_by(RuleSet(rules=rules), datetime.now(UTC))
    return Bench(Replayer(scheduler, recording, ran, cluster()), live, forbidden, **options)


def values(option):
    return {f"{each.queue} {each.key}".strip(): each.new for each in option.settings}


def crowd(count=8, **more):
    """Each of these jobs alone takes 100 s. They come in groups."""
    return [job(3, at=at + each, **more) for at in range(0, 3000, 1000) for each in range(count)]


@pytest.mark.parametrize(
    ("settings", "jobs", "edits"),
    [
        ({"root.etl.user-limit-factor": "0.2"}, None, {"root.etl user-limit-factor": "1"}),
        ({"root.etl.user-settings.ann.weight": "0.02"}, None, {"root.etl user-settings.ann.weight": "0.25"}),
        ({"root.etl.max-parallel-apps": "2"}, crowd(), {"root.etl max-parallel-apps": "8"}),
        ({"user.max-parallel-apps": "2"}, crowd(), {"user.max-parallel-apps": "8"}),
        ({"maximum-am-resource-percent": "0.02"}, crowd(), {"root.etl maximum-am-resource-percent": "0.1"}),
        (
            {"root.etl.capacity": "10", "root.adhoc.capacity": "90", "root.etl.maximum-capacity": "15"},
            None,
            {"root.etl maximum-capacity": "50"},
        ),
        (
            {"root.etl.capacity": "[memory=10240,vcores=10]", "root.adhoc.capacity": "[memory=20480,vcores=20]"}
            | {"root.etl.maximum-capacity": "[memory=16384,vcores=16]"},
            None,
            {"root.etl maximum-capacity": "[memory=65536,vcores=80]"},
        ),
    ],
)
def test_the_limit_that_binds_is_raised_as_far_as_it_helps(settings, jobs, edits):
    first = fix_waiting(bench(OPEN | settings, jobs)).options[0]
    assert values(first) == edits
    assert (first.gains[0].queue, first.gains[0].predicted_seconds, first.pays) == ("root.etl", 100, [])


def test_a_limit_that_the_first_one_hid_is_raised_too():
    settings = OPEN | {"root.etl.capacity": "10", "root.adhoc.capacity": "90", "root.etl.maximum-capacity": "10"}
    first = fix_waiting(bench(settings | {"root.etl.user-limit-factor": "1"}), ETL).options[0]
    assert values(first) == {"root.etl maximum-capacity": "50", "root.etl user-limit-factor": "5"}


def test_a_created_queue_is_helped_through_its_template():
    key = "auto-queue-creation-v2.leaf-template.max-parallel-apps"
    settings = OPEN | {"root.etl.auto-queue-creation-v2.enabled": "true", f"root.etl.{key}": "2"}
    assert values(fix_waiting(bench(settings, crowd(queue="root.etl.ann"))).options[0]) == {f"root.etl {key}": "8"}


def test_no_option_breaks_a_blocking_house_rule():
    rule = Rule(name="Modest users", setting="user-limit-factor", max=0.5, under="root.etl")
    settings = TIGHT | {"root.etl.queues": "a", "root.etl.a.capacity": "100", "root.etl.a.user-limit-factor": "0.2"}
    advice = fix_waiting(
        bench(settings, [job(48, at=at, queue="root.etl.a") for at in range(0, 3000, 250)], rules=(rule,))
    )
    assert [values(each).get("root.etl.a user-limit-factor") for each in advice.options] == ["0.5"]
    assert "Modest users" in advice.notes[0]


def test_a_full_cluster_needs_nodes():
    both = [job(99, 200, at=at, queue=name) for at in range(0, 2000, 300) for name in ("root.etl", "root.adhoc")]
    advice = fix_waiting(bench(OPEN, both), ETL)
    assert (advice.result, advice.options) == (Result.NO_CONFIG_HELPS, [])
    assert 1 <= advice.nodes.count <= 5
    assert advice.nodes.predicted_seconds < advice.nodes.before_seconds


def test_where_nothing_waits_nothing_is_proposed():
    assert {fix_waiting(bench(OPEN), queue).result for queue in (None, ETL)} == {Result.NOTHING_TO_FIX}


def test_a_queue_that_hardly_waits_is_answered_without_looking_for_causes():
    (calm := bench(OPEN)).causes = None
    assert fix_waiting(calm, ETL).result is Result.NOTHING_TO_FIX


def test_a_misspelled_queue_is_not_said_to_be_fine():
    with pytest.raises(BadEdit, match=r"does not list root\.elt"):
        fix_waiting(bench(TIGHT), QueueId("", "root.elt"))


def test_what_the_replay_had_to_assume_is_told():
    known = bench(TIGHT).replayer
    ran = [*known.ran, ConfigFrom(7000, live := document(TIGHT | {"root.adhoc.user-limit-factor": "7"}))]
    replayer = Replayer(YARN, known.recording, ran, replace(cluster(), site=None))
    other_config, preemption = fix_waiting(Bench(replayer, live)).notes
    assert "did not run for the whole period" in other_config
    assert "cannot know whether preemption is on" in preemption


def test_an_option_tells_preemptions_and_a_loss_that_outweighs_its_gain():
    tried = bench(TIGHT)
    effects = [
        Effect(partition="", queue=name, jobs=10, before_seconds=100, predicted_seconds=seconds)
        for name, seconds in (("root.etl", 50), ("root.adhoc", 200))
    ]
    trial = Trial(tried.live.document, effects, [], {QueueId("", "root.services"): 1200, ETL: 1})
    assert wording.option(tried, trial, "").summary.endswith(
        "more time is lost than gained. There would have been more preemptions: 1,200 in root.services and 1 in "
        "root.etl."
    )


def test_an_option_that_loses_more_time_than_it_gains_is_not_recommended():
    settings = OPEN | {"root.etl.maximum-capacity": "20", "root.etl.capacity": "20", "root.adhoc.capacity": "80"}
    large = [job(98, 200, at=at) for at in range(0, 6000, 2000)]
    small = [job(1, 20, at=at + 5 + n, queue="root.adhoc", user="bob") for at in (0, 2000, 4000) for n in range(20)]
    first, *others = fix_waiting(bench(settings, large + small), ETL).options
    assert (first.title, first.is_net_loss, first.pays[0].queue) == (
        "Costs more time than it saves",
        True,
        "root.adhoc",
    )
    assert "Recommended" not in [each.title for each in others]


def test_jobs_that_are_stuck_are_not_taken_for_no_waiting():
    stuck = [job(at=3000, user="cat"), job(at=3001, user="cat")]
    advice = fix_waiting(bench(OPEN | {"user.cat.max-parallel-apps": "0"}, [*usual_hour(), *stuck]), ETL)
    assert advice.result is Result.WITHHELD
    assert "2 jobs" in advice.summary
    assert "max-parallel-apps" in advice.summary


def test_a_queue_whose_jobs_never_end_is_not_said_to_lose_nothing():
    service = job(5, 10**5, queue="root.adhoc", user="bob")
    advice = fix_waiting(bench(TIGHT, [service, *(job(48, at=at) for at in range(0, 6000, 500))]), ETL)
    assert "No queue that has figures" in advice.summary
    assert "root.adhoc" in advice.notes[0]


def test_too_little_history_gives_no_figure():
    for advice in (fix_waiting(bench(TIGHT, usual_hour()[:3])), right_size(bench(TIGHT, usual_hour()[:3]), ROOT)):
        assert (advice.result, advice.options, advice.match) == (Result.WITHHELD, [], None)


def test_the_search_is_repeatable_and_bounded_and_tells_its_progress():
    told = []
    assert fix_waiting(bench(TIGHT, progress=told.append)) == fix_waiting(bench(TIGHT))
    assert told == sorted(told)
    assert 0 < told[-1] <= 1
    (short := bench(TIGHT)).most_replays = 3
    advice = fix_waiting(short)
    assert advice.options
    assert advice.replays == 3
    assert "stopped after 3" in advice.notes[0]


def pods():
    return [job(48, at=at, master=None, partition="default") for at in range(0, 3000, 250)]


@pytest.mark.parametrize(
    ("etl", "edits"),
    [
        (queue("etl", most=12), ["In root.etl, change resources.max.vcore from 12 to 50"]),
        (
            queue("etl", **limit("users", "*", 12)),
            ["Raise the limit for each user on root.etl from 12 cores to 50 cores"],
        ),
        (
            queue("etl", most=12, **limit("users", "ann", 12)),
            [
                "In root.etl, change resources.max.vcore from 12 to 50",
                "Raise the limit for user ann on root.etl from 12 cores to 50 cores",
            ],
        ),
    ],
)
def test_yunikorns_limits_are_raised(etl, edits):
    first = fix_waiting(bench(config(etl), pods(), YUNIKORN)).options[0]
    assert first.edits == edits
    assert first.gains[0].predicted_seconds < 110


TREE = {"root.queues": "etl,adhoc,ml", "root.etl.queues": "a,b", "maximum-am-resource-percent": "0.5"}
SHARES = {"etl": 20, "etl.a": 10, "etl.b": 10, "adhoc": 50, "ml": 30}
"""In GB of the cluster's 100."""
FORMS = {
    "percent": lambda name, gb: str(50 if "." in name else gb),
    "weight": lambda name, gb: f"{gb // 10}w",
    "absolute": lambda name, gb: f"[memory={gb * 1024},vcores={gb}]",
    "vector": lambda name, gb: f"[memory={gb * 1024},vcores={gb // 10}w]",
}


def skewed(form):
    """root.etl.a needs five times its share, and the others need little."""
    more = {"partition": "default", "master": None} if form == "yunikorn" else {}
    jobs = [job(48, at=at, queue="root.etl.a", **more) for at in range(0, 3000, 300)]
    jobs += [job(3, at=at, queue=f"root.{name}", **more) for at in range(0, 3000, 600) for name in ("adhoc", "ml")]
    if form == "yunikorn":
        etl = queue("etl", queue("a", least=10), queue("b", least=10), least=20)
        return bench(config(etl, queue("adhoc", least=50), queue("ml", least=30)), jobs, YUNIKORN)
    settings = {f"root.{name}.capacity": FORMS[form](name, gb) for name, gb in SHARES.items()}
    return bench(TREE | settings | {"legacy-queue-mode.enabled": str(form != "vector").lower()}, jobs)


@pytest.mark.parametrize("form", [*FORMS, "yunikorn"])
def test_shares_follow_the_history_and_a_locked_queue_keeps_its_own(form):
    tried = skewed(form)
    live, partition = tried.live.document, "default" if form == "yunikorn" else ""
    advice = right_size(tried, QueueId(partition, "root"), {QueueId(partition, "root.ml")})
    assert advice.options
    for option in advice.options:
        verdict = CheckedConfig(tried.live.scheduler, option.applied_to(live), cluster()).verdict
        has = {each.path: shares[""].guaranteed for each, shares in verdict.shares.items()}
        size = {path: own.get("vcore", 0) / 1000 if partition else own.get(MEMORY, 0) / GB for path, own in has.items()}
        assert verdict.accepted
        assert not option.warnings
        assert size["root.ml"] == pytest.approx(30, abs=0.01)
        assert size["root.etl.a"] > 25
        shown = {each.queue: each for each in option.sizes}
        assert shown.keys() == {"root.etl", "root.etl.a", "root.etl.b", "root.adhoc"}
        assert (grown := shown["root.etl.a"]).proposed == has["root.etl.a"][grown.resource]
        assert grown.before < grown.busy_need > grown.mean_need > shown["root.etl.b"].mean_need == 0
        assert 0 < size["root.etl.b"] < size["root.etl.a"]
        assert size["root.adhoc"] < 40
        assert not any(re.search(r"\.\d\d", each.new) for each in option.settings)


def test_a_lock_below_holds_its_parent_and_needs_something_left_to_size():
    advice = right_size(skewed("percent"), ROOT, {QueueId("", "root.etl.b")})
    assert {each.queue for option in advice.options for each in option.settings} <= {"root.adhoc", "root.ml"}
    with pytest.raises(BadEdit, match="no two siblings"):
        right_size(skewed("percent"), ETL, {QueueId("", "root.etl.b")})


@pytest.mark.parametrize(("since", "is_kept"), [(0, True), (7000, False)])
def test_a_queue_of_services_keeps_its_share_but_not_one_whose_job_has_just_begun(since, is_kept):
    jobs = [job(20, 10**5, at=since, queue="root.ml"), *(job(48, at=at) for at in range(0, 6000, 500))]
    shares = {"root.etl.capacity": "10", "root.adhoc.capacity": "50", "root.ml.capacity": "40"}
    advice = right_size(bench(shares | {"root.queues": "etl,adhoc,ml"}, jobs), ROOT)
    edited = {each.queue for option in advice.options for each in option.settings}
    assert ("root.etl" in edited, "root.ml" not in edited) == (True, is_kept)


def test_no_share_grows_past_its_ceiling():
    settings = OPEN | {"root.etl.capacity": "10", "root.adhoc.capacity": "90", "root.etl.maximum-capacity": "30"}
    assert {values(each)["root.etl capacity"] for each in right_size(bench(settings), ROOT).options} == {"30"}
