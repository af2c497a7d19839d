"""Polls of a stand-in, for what a real ResourceManager cannot be made to do in a moment."""

from datetime import timedelta

import pytest

from queueadmin import clock
from queueadmin.connectors.yarn_rest.managers import Managers
from queueadmin.connectors.yarn_rest.options import YarnOptions
from queueadmin.connectors.yarn_rest.workload import lists, report
from queueadmin.connectors.yarn_rest.workload.retention import FILTER, KEPT, STORED
from tests.connectors.fake_applications import Busy, application

RECOVERY = {"yarn.resourcemanager.recovery.enabled": "true"}


class Polls:
    def __init__(self, server, home):
        self.server, self.cursor = server, b""
        self.managers = Managers(YarnOptions(url=server.url, user="reader"), home)

    def wait(self, seconds=30):
        self.server.offset += seconds

    def end(self, *numbers, ago=1, **fields):
        now = self.server.now()
        new = [application(each, now - ago - 5, finished=now - ago, **fields) for each in numbers]
        ids = {each["id"] for each in new}
        self.server.applications = [each for each in self.server.applications if each["id"] not in ids] + new

    def __call__(self, observe=False):
        with clock.shifted(timedelta(seconds=self.server.offset)):
            if observe:
                self.managers.observe()
            self.last = self.managers.workload(self.cursor)
        self.cursor = self.last.cursor
        return sorted(int(each.id[-4:]) for each in self.last.applications if each.finished)


@pytest.fixture
def poll(tmp_path):
    with Busy() as server:
        yield Polls(server, tmp_path)


@pytest.mark.parametrize(("ahead", "observe"), [(0, True), (0, False), (-900, True), (900, False)])
def test_each_application_ends_once_at_the_time_of_this_machine(poll, ahead, observe):
    poll.server.ahead = ahead
    poll.end(1, ago=3000)
    assert poll(observe) == [1]
    poll.wait()
    poll.end(2)
    assert poll(observe) == [2]
    assert poll.last.applications[0].finished == pytest.approx(poll.last.at - 1, abs=3)
    poll.wait()
    poll.end(3, ago=50)  # The state store was slow.
    assert poll(observe) == [3]
    for seconds in (30, 90, 7200):
        poll.wait(seconds)
        assert (poll(observe), poll.last.missed) == ([], ())


def test_a_report_after_an_observation_asks_for_nothing_more(poll):
    poll.server.applications = [application(1, poll.server.now())]
    poll(observe=True)
    poll(observe=True)
    assert len(poll.server.queries) == 4
    poll.end(1)
    assert poll() == [1]


def test_an_observation_from_before_another_workers_report_is_not_used(poll, tmp_path):
    poll.server.applications = [application(1, poll.server.now())]
    poll.managers.observe()
    poll.end(1)
    other = Polls(poll.server, tmp_path)
    assert other() == [1]
    assert poll.managers.workload(other.cursor).applications == []


def test_an_application_has_not_ended_while_it_holds_containers(poll):
    poll.end(1, runningContainers=1, allocatedMB=1024)
    assert poll() == []
    assert poll.last.applications[0].samples[0].held_mb == 1024
    poll.wait()
    poll.server.applications[0] |= {"runningContainers": -1, "memorySeconds": 7}
    assert (poll(), poll.last.applications[0].memory_seconds) == ([1], 7)


@pytest.mark.parametrize("drops_queries", [False, True])
def test_more_than_a_page_is_read_whole(poll, monkeypatch, drops_queries):
    monkeypatch.setattr(lists, "PAGE", 4)
    monkeypatch.setattr(lists, "RECENT_APPLICATIONS", 3)
    poll.server.drops_queries = drops_queries
    poll.end(*range(5))
    for number in range(5, 12):
        poll.end(number, ago=number)
    assert poll(observe=True) == list(range(12))


@pytest.mark.parametrize(("count", "gap"), [(2, None), (3, 20)])
def test_a_full_list_of_finished_applications_may_have_lost_some(poll, count, gap):
    poll.server.site = {KEPT: "3"}
    poll()
    poll.wait()
    poll.end(*range(count), ago=10)
    poll()
    assert [end - start for start, end in poll.last.missed] == ([pytest.approx(gap, abs=3)] if gap else [])
    poll.wait()
    poll()
    assert not poll.last.missed


@pytest.mark.parametrize(("site", "missed"), [({}, 1), (RECOVERY, 0), (RECOVERY | {STORED: "0"}, 1)])
def test_a_restart_leaves_a_gap_unless_finished_applications_are_recovered(poll, site, missed):
    poll.server.site = site
    poll()
    poll.wait()
    poll.server.started_on = int(poll.server.now() - 5) * 1000
    poll()
    assert len(poll.last.missed) == missed


def test_a_clock_that_is_set_back_leaves_a_gap_and_counts_nothing_twice(poll):
    poll.server.ahead = 600
    poll.end(1, ago=400)
    assert poll() == [1]
    poll.server.applications.append(application(9, poll.server.now() - 2000))
    poll()
    poll.server.ahead = 0
    poll.wait()
    assert (poll(), len(poll.last.missed)) == ([], 1)
    for number in range(2, 6):
        poll.wait(120)
        poll.end(number)
        assert (poll(), poll.last.missed) == ([number], ())


@pytest.mark.parametrize(("admins", "warned"), [("yarn", True), ("yarn,reader", False), ("*", False)])
def test_it_says_when_the_list_may_be_filtered(poll, admins, warned):
    poll.server.site = {FILTER: "true", "yarn.acl.enable": "true", "yarn.admin.acl": admins}
    poll()
    assert (report.FILTERED in poll.last.cannot_show) == warned


def test_an_application_that_may_not_be_viewed_is_left_out_and_that_is_said(poll):
    poll.server.applications = [application(1, 0)]
    poll()
    assert (poll.last.applications, poll.last.cannot_show) == ([], (report.NOT_VIEWABLE,))


def test_without_launch_times_a_start_is_estimated_once_and_a_removed_queue_keeps_its_path(poll):
    old, submitted = {"launchTime": None, "queue": "etl"}, poll.server.now() - 100
    poll.server.applications = [application(1, submitted, 0, **old), application(2, submitted, **old)]
    poll()
    assert [each.started for each in poll.last.applications] == [None, None]
    poll.wait()
    poll.server.applications[0] = application(1, submitted, memorySeconds=10 * 1024, **old)
    poll()
    assert [each.started for each in poll.last.applications] == [pytest.approx(poll.last.at - 10, abs=0.01), None]
    poll.wait()
    poll.end(1, **old)
    poll.server.set_leaves("other")
    poll()
    assert {(each.queue, each.started) for each in poll.last.applications} == {("root.etl", None)}
    assert poll.last.cannot_show == (report.NO_START,)
