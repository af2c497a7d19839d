"""What is done with each input. Any exception but the product's own refusal is a fault.

Choices come from the input's checksum, so a saved input is an ordinary file that repeats its fault.
"""

import io
import json
import tempfile
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from random import Random
from typing import NamedTuple

from django.core.exceptions import ImproperlyConfigured
from django.test import override_settings

from queueadmin.cli.nodes_file import read_nodes
from queueadmin.clusters import inventory
from queueadmin.core.comparison import CheckedConfig, ConfigComparison
from queueadmin.core.diff import diff, edits_between
from queueadmin.core.document import BadEdit
from queueadmin.core.findings import Unreadable
from queueadmin.core.merge import merge
from queueadmin.core.parts.listings import SavedListings
from queueadmin.core.parts.placement import PlacementRules, Submission
from queueadmin.core.parts.reports import Reports
from queueadmin.core.parts.waiting import WaitingCauses
from queueadmin.core.snapshot import Environment
from queueadmin.core.workloads.explanation import explain
from queueadmin.core.workloads.files.queues import name_queues
from queueadmin.core.workloads.files.reader import parse_recording, unpacked
from queueadmin.core.workloads.files.writer import recording_lines
from queueadmin.core.workloads.moments import causes_by_queue
from queueadmin.notifications import channels
from queueadmin.schedulers import detect, scheduler_class, scheduler_for
from tests.fuzz import seeds
from tests.fuzz.edits import random_edit, require_exact, require_narrow
from tests.schedulers.yarn.helpers import CLUSTER


class Target(NamedTuple):
    run: Callable[[bytes], None]
    """Raises Unreadable for an input that is refused."""
    seeds: Callable[[], Iterable[bytes]]
    words: list[str]


def check_config(kind, data):
    """Read a config, then ask all that the pages ask: of it alone, and of changes to it."""
    rng = Random(data)
    scheduler = scheduler_for(kind, rng.choice(scheduler_class(kind).versions))
    old = CheckedConfig(scheduler, scheduler.read(data), rng.choice([Environment(), CLUSTER]))
    _describe(old)
    fixes = [finding.fix.edits for finding in old.verdict.findings if finding.fix]
    with suppress(BadEdit):
        if rng.random() < 0.6:
            _consult(old)
            return
        ours, theirs = (
            old.document.edit(rng.choice([*fixes, [random_edit(rng, scheduler, old.document)]])) for _ in range(2)
        )
        if rng.random() < 0.5:
            merge(scheduler, old.document, ours, theirs, old.environment).conflicts_json()
        else:
            change = ConfigComparison(old, CheckedConfig(scheduler, ours, old.environment))
            _printable([change.impact_json(), change.summary, [each.as_json() for each in change.findings]])


def splice(kind, data):
    rng, scheduler = Random(data), scheduler_for(kind)
    first = document = scheduler.read(data)
    edits = []
    for _ in range(3):
        edit = random_edit(rng, scheduler, document)
        with suppress(BadEdit):
            edited = document.edit([edit])
            require_exact(document, edit, edited)
            document, edits = edited, [*edits, edit]
    with suppress(BadEdit):
        if rng.random() < 0.5 and first.settings:
            require_narrow(first, rng.choice(list(first.settings)))
        elif "${" not in first.text + document.text:
            batch = rng.choice([edits, edits_between(first, document)])
            assert not diff(first.edit(batch), document), "a batch differs from its edits one by one"


def unwrap(kind, data):
    """Take a config out of its wrapping file, edit it, put it back, and write it in another shape."""
    rng, scheduler = Random(data), scheduler_for(kind)
    with suppress(Unreadable):
        detect(data)
    source = scheduler.unwrap(data)
    document = scheduler.read(source.config)
    _printable([source.stray(), [source.line(setting.line) for setting in document.settings.values()]])
    assert source.rewrap(source.config) == data, "a file changed with no edit"
    with suppress(BadEdit):
        edited = document.edit([random_edit(rng, scheduler, document)])
        back = scheduler.read(scheduler.unwrap(source.rewrap(edited.data)).config)
        assert not diff(edited, back), "the wrapping file holds another config than was put in"
        scheduler.export(edited, rng.choice(list(scheduler.shapes)))


def site(data):
    _judge_sample(data, Environment(CLUSTER.nodes, scheduler_for("yarn").read_site(data)))


def nodes(data):
    _judge_sample(data, Environment(read_nodes(data)))


def recording(data):
    """Read a recording or a ResourceManager's answer, explain it, and write it again."""
    rng, scheduler = Random(data), scheduler_for("yarn")
    document, part = _samples()[0], WaitingCauses.require(scheduler)
    text = unpacked(io.BytesIO(data))
    listed = SavedListings.require(scheduler).read(document, text)
    read = listed or parse_recording(text)
    name_queues(read, document)
    for causes in causes_by_queue(part, document, rng.choice([Environment(), CLUSTER]), read).values():
        _printable([reason.as_json() for reason in explain(part, causes).reasons])
    if not listed:
        assert parse_recording(b"".join(recording_lines(read))) == read, "a recording changed by being written"
        parse_recording(b"".join(recording_lines(read, replace_users=True)))


def clusters(data):
    with tempfile.NamedTemporaryFile() as file:
        Path(file.name).write_bytes(data)
        try:
            with override_settings(CLUSTER_FILES=[Path(file.name)], OPTIONAL_CLUSTER_FILES=[]):
                inventory.load()
        except ImproperlyConfigured as error:
            raise Unreadable("", str(error)) from None


def notifications(data):
    with tempfile.NamedTemporaryFile() as file:
        Path(file.name).write_bytes(data)
        with override_settings(NOTIFICATIONS_FILE=Path(file.name)):
            setup = channels.setup()
    if setup.problem:
        raise Unreadable("", setup.problem)
    _printable(setup.described())


def _describe(checked):
    verdict = checked.verdict
    _printable([verdict.values, [finding.as_json() for finding in verdict.findings]])
    _printable([each.text for each in checked.document.comments])
    _printable([checked.document.meaning(address) for address in checked.document.settings])


def _consult(checked):
    scheduler, document, environment = checked.scheduler, checked.document, checked.environment
    list(scheduler.pools(document))
    if reports := Reports.of(scheduler):
        reports.tables(document, environment)
    checked.access()
    if checked.verdict.accepted is not False:
        scheduler.read_back(document, scheduler.simulate(document, environment))
    if rules := PlacementRules.of(scheduler):
        users = ["a", *sorted(rules.principals(document).users)[:2]]
        rules.place(document, environment, [Submission(user, (user, "b")) for user in users])


def _judge_sample(data, environment):
    rng = Random(data)
    scheduler = scheduler_for("yarn", rng.choice(scheduler_class("yarn").versions))
    checked = CheckedConfig(scheduler, rng.choice(_samples()), environment)
    _describe(checked)
    _consult(checked)


@cache
def _samples():
    documents = []
    for data in seeds.yarn():
        with suppress(Unreadable):
            documents.append(scheduler_for("yarn").read(data))
    return documents


def _printable(content):
    """Pages and the database take UTF-8, and the API takes only finite numbers."""
    json.dumps(content, ensure_ascii=False, allow_nan=False).encode()


TARGETS = {
    "yarn": Target(partial(check_config, "yarn"), seeds.yarn, seeds.XML),
    "yarn-edit": Target(partial(splice, "yarn"), seeds.yarn, seeds.XML),
    "yarn-shapes": Target(partial(unwrap, "yarn"), seeds.yarn_shapes, seeds.YAML),
    "yarn-site": Target(site, seeds.yarn_site, seeds.XML),
    "nodes": Target(nodes, seeds.nodes, seeds.YAML),
    "recording": Target(recording, seeds.recording, seeds.JSON),
    "yunikorn": Target(partial(check_config, "yunikorn"), seeds.yunikorn, seeds.YAML),
    "yunikorn-edit": Target(partial(splice, "yunikorn"), seeds.yunikorn, seeds.YAML),
    "yunikorn-shapes": Target(partial(unwrap, "yunikorn"), seeds.yunikorn_shapes, seeds.YAML),
    "federation": Target(partial(check_config, "federation"), seeds.federation, seeds.XML),
    "federation-edit": Target(partial(splice, "federation"), seeds.federation, seeds.XML),
    "clusters": Target(clusters, seeds.clusters, seeds.TOML),
    "notifications": Target(notifications, seeds.notifications, seeds.TOML),
}
