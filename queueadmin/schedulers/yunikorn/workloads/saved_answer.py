"""A saved answer of `applications/active`, in place of a recording. It shows one moment."""

import re

import msgspec

from queueadmin.core.parts.listings import SavedListings
from queueadmin.core.workloads.files.faults import bad_answer, bad_recording
from queueadmin.core.workloads.recording import Period, Recording
from queueadmin.schedulers.yunikorn.document import YuniKornDocument
from queueadmin.schedulers.yunikorn.workloads.answers import ENDED_STATES, SECOND, Listed
from queueadmin.schedulers.yunikorn.workloads.following.cursor import Cursor
from queueadmin.schedulers.yunikorn.workloads.following.poll import Answers, Poll

ADDRESS = "/ws/v1/partition/default/applications/active"
MOMENT_SECONDS = 1
ONE_MOMENT = (
    "The scheduler's list shows one moment, which counts as one second. It has no application that has ended, and no "
    "limit that a namespace's annotation sets."
)
_LISTING = re.compile(rb'\s*\[\s*(\]\s*\Z|\{.*?"applicationID")', re.DOTALL)
_ERROR = re.compile(rb'\s*\{\s*"status_code"')


class YuniKornSavedListings(SavedListings[YuniKornDocument]):
    def read(self, document: YuniKornDocument, data: bytes) -> Recording | None:
        if _ERROR.match(data):
            raise bad_recording(
                f"This is an error of the scheduler, and not its list of applications. Fetch {ADDRESS}."
            )
        if not _LISTING.match(data):
            return None
        active = [each for each in _decoded(data) if each.application_state not in ENDED_STATES]
        at = max(map(_latest_time, active), default=0) / SECOND
        applications = Poll(Cursor(), Answers(at, 0, active)).applications()
        if not applications:
            raise bad_recording(
                f"The scheduler's answer lists no application that has a pod. Fetch {ADDRESS} while pods wait."
            )
        applications.sort(key=lambda each: each.submitted)
        period = Period(at, at + MOMENT_SECONDS)
        return Recording(
            applications=applications, period=period, poll_seconds=MOMENT_SECONDS, cannot_show=(ONE_MOMENT,)
        )


def _decoded(data: bytes) -> list[Listed]:
    try:
        return msgspec.json.decode(data, type=list[Listed], strict=False)
    except (UnicodeDecodeError, RecursionError):
        raise bad_recording("The scheduler's answer is not valid JSON in UTF-8. Fetch it again.") from None
    except msgspec.DecodeError as error:
        raise bad_answer("The scheduler", data, error) from None


def _latest_time(listed: Listed) -> int:
    """The answer has no time of its own. The log of a waiting pod is renewed ten times a second."""
    logged = (entry.last_occurrence for pod in listed.requests for entry in pod.allocation_log)
    return max(listed.last_change, *logged, *(pod.request_time for pod in (*listed.requests, *listed.allocations)), 0)
