"""What a poll of YuniKorn reports. tests/workloads/test_real_yunikorn.py does the main cases on the real one."""

import random
import zlib

import msgspec
import pytest

from queueadmin.connectors.yunikorn_kubernetes.rest import LISTABLE_APPLICATIONS
from queueadmin.core.workloads.recording import Outcome, Size
from tests.connectors.fake_yunikorn import GIB, START, FakeYuniKorn


def about(value):
    return pytest.approx(value, abs=0.6)


def gib_seconds(application):
    return application.memory_seconds / 1024


@pytest.fixture
def fake():
    scheduler = FakeYuniKorn(ring=200, page=40)
    scheduler.poll()
    return scheduler


def test_an_application_is_followed_from_its_first_pod_to_its_last(fake):
    first = fake.ask("nightly", gib=2, **{"nvidia.com/gpu": 1})
    fake.wait(10)
    fake.place(first)
    second = fake.ask("nightly")
    fake.wait(10)
    fake.log(second, "Preemption does not help", "Not enough queue quota")
    [running] = fake.poll().applications
    assert (running.user, running.groups, running.namespace) == ("ann", ("staff",), "team")
    assert (running.partition, running.queue, running.asked_queue) == ("default", "root.a", "root.a")
    assert msgspec.structs.astuple(running.samples[0])[1:] == (
        *(2048, 0.5, 1, 1024, 0.5, 1),
        *({"nvidia.com/gpu": 1}, None, "queue-quota"),
    )
    fake.end(first, detail=501)
    fake.place(second)
    fake.wait(5)
    fake.end(second)
    fake.wait(31)
    [ended] = fake.poll().applications
    assert (ended.id, ended.outcome, ended.preempted_containers) == (running.id, Outcome.FINISHED, 1)
    assert [time - START for time in (ended.submitted, ended.started, ended.finished)] == about([0, 10, 25])
    assert (gib_seconds(ended), ended.vcore_seconds, ended.other_seconds["nvidia.com/gpu"]) == about((25, 7.5, 10))
    assert [(pod.size, pod.started - START, pod.ended - START, pod.preempted) for pod in ended.pods] == [
        (Size(2048, 0.5, {"nvidia.com/gpu": 1}), 10, 20, True),
        (Size(1024, 0.5), 20, 25, False),
    ]
    assert fake.poll().applications == []


def test_no_name_is_in_a_report_or_in_its_cursor(fake):
    fake.log(key := fake.ask("payroll"), "failed plugin: 'VolumeBinding'\nclaim payroll-data not found")
    fake.reject("payroll-2", "bob", "failed to place application payroll-2: no placement rule matched")
    found = fake.poll()
    kept = msgspec.json.encode(found.applications) + zlib.decompress(found.cursor)
    assert b"payroll" not in kept
    assert key.encode() not in kept
    waiting, rejected = found.applications
    assert waiting.samples[0].reason == "volume"
    assert (rejected.user, rejected.outcome, rejected.rejection) == ("bob", Outcome.REJECTED, "no-rule")


def test_runs_that_share_an_id_between_two_polls_stay_apart_and_need_no_list_of_ended_ones(fake):
    fake.asked.clear()
    for user, seconds in (("ann", 4), ("bob", 7)):
        key = fake.run("shared", user)
        fake.wait(seconds)
        fake.end(key)
        fake.wait(31)
    fake.run("shared", "cat")
    found = fake.poll().applications
    assert {each.user: gib_seconds(each) for each in found} == about({"ann": 4, "bob": 7, "cat": 0})
    assert len({each.id for each in found}) == 3
    assert not fake.asked["completed"] + fake.asked["rejected"]


def test_the_user_of_one_that_never_got_a_pod_comes_from_the_list_of_ended_ones(fake):
    fake.end(fake.ask("withdrawn", "bob"))
    fake.wait(31)
    [found] = fake.poll().applications
    assert (found.user, found.started, found.pods[0].started) == ("bob", None, None)


def test_only_the_latest_attempt_gives_the_reason(fake):
    fake.log(key := fake.ask("a"), "Not enough user quota")
    fake.wait(1)
    fake.log(key, "failed plugin: 'TaintToleration'\nuntolerated taint", "failed plugin: 'NodeAffinity'\nno match")
    assert fake.poll().applications[0].samples[0].reason == "selector"
    fake.wait(120)
    assert fake.poll().applications[0].samples[0].reason == ""


def test_a_recovered_application_goes_on_even_if_a_poll_comes_before_its_recovery(fake):
    early = fake.run("job")
    fake.wait(20)
    fake.run("job")
    fake.end(early)
    fake.wait(10)
    [before] = fake.poll().applications
    fake.wait(10)
    fake.restart(recover=False)
    between = fake.poll()
    assert between.applications == []
    assert between.missed == (about((before.samples[0].at, between.at)),)
    fake.recover()
    fake.wait(10)
    [after] = fake.poll().applications
    assert (after.id, after.submitted, after.started) == (before.id, before.submitted, before.started)
    assert gib_seconds(after) == about(50)


def test_an_id_that_is_used_again_after_a_restart_is_another_run(fake):
    key = fake.run("autogen")
    fake.wait(10)
    [old] = fake.poll().applications
    fake.wait(10)
    fake.end(key)
    fake.restart()
    fake.run("autogen")
    [new] = fake.poll().applications
    assert new.id != old.id
    fake.wait(600)
    lost = next(each for each in fake.poll().applications if each.id == old.id)
    assert (lost.outcome, lost.finished - START, gib_seconds(lost)) == (Outcome.LOST, about(10), about(10))


def test_the_first_poll_does_not_take_a_restart_for_the_start_of_an_application():
    fake = FakeYuniKorn()
    fake.run("old")
    fake.wait(3600)
    fake.restart()
    first = fake.poll()
    assert (first.applications[0].submitted, first.applications[0].started, first.missed) == (START, None, ())


def test_lost_events_are_a_gap_and_the_schedulers_own_sum_fills_the_totals(fake):
    fake.run("long")
    before = fake.poll()
    unseen = fake.run("long", gib=3)
    fake.wait(100)
    fake.end(unseen)
    fake.noise(230)
    fake.wait(50)
    after = fake.poll()
    assert after.missed == (about((before.at, START + 100)),)
    assert gib_seconds(after.applications[0]) == about(150 + 300)


def test_a_full_ring_is_read_in_pages_with_no_event_out_of_its_turn(fake):
    fake.noise(215)
    fake.poll()
    fake.noise(85)
    for number in range(6):
        key = fake.run(f"job-{number}")
        fake.wait(2)
        fake.end(key)
    fake.noise(30)
    found = fake.poll()
    assert found.missed == ()
    assert [gib_seconds(each) for each in found.applications] == about([2] * 6)


def test_without_events_it_says_so_and_reports_each_application_once(fake):
    fake.events_on = False
    seen, unseen = fake.run("seen"), fake.run("unseen", gib=2)
    fake.wait(5)
    fake.end(unseen)
    fake.reject("refused", "bob", "submit access to queue root.a denied during create of: root.a.b")
    fake.wait(35)
    first = fake.poll()
    assert "event.trackingEnabled" in first.cannot_show[0]
    assert {each.outcome: gib_seconds(each) for each in first.applications} == about(
        {None: 40, Outcome.FINISHED: 10, Outcome.REJECTED: 0}
    )
    fake.wait(10)
    fake.end(seen)
    fake.wait(31)
    [ended] = fake.poll().applications
    assert (ended.finished - START, gib_seconds(ended)) == about((50, 50))
    fake.events_on = True
    last = fake.poll()
    assert (last.applications, last.missed, last.cannot_show) == ([], (), ())


def test_a_long_list_of_ended_applications_is_never_asked_for(fake):
    fake.completed = [{}] * (LISTABLE_APPLICATIONS + 1)
    fake.events_on = False
    fake.asked.clear()
    assert "5,000" in fake.poll().cannot_show[1]
    assert not fake.asked["completed"]


def test_a_pod_that_is_resized_counts_with_each_size_for_its_time(fake):
    key = fake.run("job")
    fake.poll()
    fake.wait(10)
    fake.pods[key]["entry"]["resource"]["memory"] = 3 * GIB
    fake.poll()
    fake.wait(10)
    assert gib_seconds(fake.poll().applications[0]) == about(40)


def test_the_cursor_of_another_connector_counts_as_none(fake):
    fake.run("job")
    fake.cursor = b'{"since": 5}'
    assert len(fake.poll().applications) == 1


@pytest.mark.parametrize("trouble", ["none", "restart", "overflow", "switch"])
@pytest.mark.parametrize("seed", range(5))
def test_totals_are_exact_with_all_events_and_never_too_high_without(seed, trouble):
    """Each application has one pod at a time, so that the estimate for an unseen one is no more than the truth."""
    choose, fake = random.Random(seed), FakeYuniKorn(ring=300, page=70)
    truth, totals, ended = 0, {}, set()

    def poll():
        for each in fake.poll().applications:
            assert each.id not in ended
            assert gib_seconds(each) >= totals.get(each.id, 0) - 0.1
            totals[each.id] = gib_seconds(each)
            ended.update([each.id] if each.outcome else [])

    def end(key):
        nonlocal truth
        truth += fake.now - (fake.pods[key]["placed"] or fake.now)
        fake.end(key)

    poll()
    for _ in range(120):
        name = f"job-{choose.randrange(5)}"
        key = next((key for key, pod in fake.pods.items() if pod["name"] == name), None)
        if key and fake.pods[key]["placed"]:
            end(key)
        elif key:
            fake.place(key)
        elif name not in fake.active:
            fake.ask(name)
        fake.wait(choose.uniform(0, 12))
        if choose.random() < 0.08:
            fake.noise(300 * (trouble == "overflow"))
            fake.events_on ^= trouble == "switch"
            if trouble == "restart":
                fake.restart()
        if choose.random() < 0.3:
            poll()
    for key in list(fake.pods):
        end(key)
    fake.wait(600)
    poll()
    assert ended == set(totals)
    assert (0.995 if trouble == "none" else 0.6) * truth < sum(totals.values()) < 1.005 * truth
