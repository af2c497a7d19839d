"""A saved answer of /ws/v1/cluster/apps as a recording."""

import codecs
import re
from collections.abc import Iterable

import msgspec

from queueadmin.core.workloads.recording import Period, Recording
from queueadmin.schedulers.hadoop.json_answers import decode
from queueadmin.schedulers.yarn.workloads.applications import Converter, paths_by_name
from queueadmin.schedulers.yarn.workloads.apps_answer import App, AppsAnswer, clock_of

START = re.compile(rb'(?:\xef\xbb\xbf)?\s*\{\s*"apps"\s*:')
POLL_SECONDS = 30
"""One look stands for as long as a poll usually does."""
ONE_LOOK = (
    "This file is one look at the ResourceManager. It shows what unfinished applications held and asked for at that "
    "moment. For finished applications it has only times and totals."
)
FORGETS = "The ResourceManager lists only its last finished applications, 1,000 by default."
NO_REQUESTS = (
    "The file has no resourceRequests, so it cannot show what applications ask for. Fetch it without deSelects."
)
NO_START = "This version of YARN does not report when a master started, so the file cannot show how long it waited."
NOT_VIEWABLE = (
    "Some applications are left out, because the user who asked may not view them. Ask as a user in yarn.admin.acl."
)


def is_listing(content: bytes) -> bool:
    return bool(START.match(content))


def recording_of(content: bytes, leaves: Iterable[str]) -> Recording:
    """Raises msgspec.DecodeError."""
    try:
        listed = decode(content.removeprefix(codecs.BOM_UTF8), AppsAnswer).listed
    except (UnicodeDecodeError, RecursionError) as error:
        raise msgspec.DecodeError("JSON is malformed: it is not UTF-8, or it is nested too deeply") from error
    apps = sorted({app.id: app for app in listed if app.started_time}.values(), key=lambda app: app.started_time)
    at = max([clock_of(apps) or 0, *(max(app.started_time, app.finished_time) / 1000 for app in apps)])
    converter = Converter(paths_by_name(leaves), {}, at)
    applications = [converter.ended(app) if app.ended else converter.running(app) for app in apps]
    limits = {
        ONE_LOOK: True,
        FORGETS: True,
        NO_REQUESTS: any(map(_lacks_requests, apps)),
        NO_START: any(app.launch_time is None for app in apps),
        NOT_VIEWABLE: not all(app.started_time for app in listed),
    }
    return Recording(
        applications=applications,
        period=Period(min([at - POLL_SECONDS, *(each.submitted for each in applications[:1])]), at),
        poll_seconds=POLL_SECONDS,
        cannot_show=tuple(sentence for sentence, holds in limits.items() if holds),
    )


def _lacks_requests(app: App) -> bool:
    """A master that has never had a container always has a request."""
    unplaced = app.state == "ACCEPTED" and not app.am_host_http_address and not app.unmanaged_application
    return unplaced and app.running_containers == 0 and not app.resource_requests
