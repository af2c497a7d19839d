"""The Capacity Scheduler behind the interface for saved lists of applications."""

import re

import msgspec

from queueadmin.core.parts.listings import SavedListings
from queueadmin.core.workloads.files.faults import bad_answer, bad_recording
from queueadmin.core.workloads.recording import Recording
from queueadmin.schedulers.yarn.document import YarnDocument
from queueadmin.schedulers.yarn.workloads.listing import is_listing, recording_of

_XML_ANSWER = re.compile(rb"\s*(<\?xml[^>]*>)?\s*<apps\b")
_REFUSAL = re.compile(rb'\s*(\{\s*"RemoteException"|<!doctype html|<html|This is standby RM)', re.IGNORECASE)


class YarnSavedListings(SavedListings[YarnDocument]):
    def read(self, document: YarnDocument, data: bytes) -> Recording | None:
        if _XML_ANSWER.match(data):
            raise bad_recording(
                "The ResourceManager answered in XML. Give curl the option -H 'Accept: application/json'."
            )
        if _REFUSAL.match(data):
            advice = "Give curl -L to reach the active ResourceManager, and --negotiate -u : for Kerberos."
            raise bad_recording(f"This is an error or a web page, and not the list of applications. {advice}")
        if not is_listing(data):
            return None
        leaves = [queue.path for queue, place in document.queues.items() if queue.path and not place.children]
        try:
            recording = recording_of(data, leaves)
        except msgspec.DecodeError as error:
            raise bad_answer("The ResourceManager", data, error) from None
        if not recording.applications:
            raise bad_recording("The ResourceManager's answer lists no application. Ask as a user in yarn.admin.acl.")
        return recording
