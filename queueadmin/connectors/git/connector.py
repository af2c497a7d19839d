"""Commits and pushes the config, then waits until the tool that deploys the branch has made the scheduler show it."""

import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from queueadmin.connectors import deployed_files
from queueadmin.connectors.base import Connector, Diagnosis, Mode, Refused, Stored, Target, Unknown, Unreachable
from queueadmin.connectors.compare_by_meaning import described, means_the_same
from queueadmin.connectors.doctor import diagnose_call
from queueadmin.connectors.embedded_config import EmbeddedConfig
from queueadmin.connectors.git import diagnosis, verify_load
from queueadmin.connectors.git.forges.markdown import inert
from queueadmin.connectors.git.options import GitOptions
from queueadmin.connectors.git.pull_requests import GitPullRequests
from queueadmin.connectors.git.repository import Repository, Version
from queueadmin.connectors.git.scheduler_reader import WATCHERS
from queueadmin.connectors.git.verify_load import Deployment
from queueadmin.connectors.pull_requests import MergeNeeded
from queueadmin.connectors.transport.deadline import Deadline
from queueadmin.connectors.yarn_rest import applications
from queueadmin.core.document import Document, checksum
from queueadmin.core.findings import Unreadable
from queueadmin.core.snapshot import Loads, Snapshot
from queueadmin.core.workloads.recording import WorkloadReport

ATTEMPTS = 5
EARLIER_VERSIONS = 20
POLL_SECONDS = 2
IF_PROTECTED = "If the branch is protected, set forge in clusters.toml, so that rollouts open pull requests."


class _Push(NamedTuple):
    config: str
    before: Loads | None
    fresh: Deadline


class Git(Connector[GitOptions]):
    options_type = GitOptions
    kinds = tuple(WATCHERS)
    proves_loads = True
    keeps_text = False
    """That depends on the file, which may be one of keys and values."""

    def __init__(self, options: GitOptions, target: Target) -> None:
        super().__init__(options, target)
        self.watcher = WATCHERS[target.scheduler.kind](options, target.home)
        self.can_end_applications = self.watcher.managers is not None
        self._push: _Push | None = None
        """Lets a load before the first check count. A process without it waits for a later load."""
        if options.forge and options.mode == Mode.AUTOMATIC:
            self.pull_requests = GitPullRequests(self)

    @property
    def refresh_timeout(self) -> float:
        """Besides the wait: a fetch, validate-conf, the file's history twice, and two checks of three calls."""
        return self.options.sync_timeout + 10 * self.options.timeout

    def repository(self) -> Repository:
        return Repository(self.options, self.target.home, Deadline(self.options.timeout))

    def embedded(self, data: bytes) -> EmbeddedConfig:
        return EmbeddedConfig(self.target.scheduler, data, f"{self.options.path} on {self.options.branch}")

    def read(self, known: Iterable[bytes] = ()) -> Stored:
        repository = self.repository()
        file = self.embedded(repository.fetch().data)
        return file.stored(deployed_files.copies(self.options, repository.deadline), known)

    def write(self, content: bytes, expected: Stored) -> None:
        self.require_partitions_kept(expected.content, content)
        if self.pull_requests:
            if content != expected.content:
                raise MergeNeeded(expected)
            return
        repository, rejected, reason = self.repository(), "", ""
        self.note_push(content, self._loads_before(expected.content, content, repository.deadline))
        for _ in range(ATTEMPTS):
            parent = repository.fetch()
            if parent.commit == rejected:
                raise Unreachable(f"The repository did not accept the commit: {reason.rstrip('. ')}. {IF_PROTECTED}")
            file = self.embedded(parent.data)
            if (data := file.with_config(content, expected)) == parent.data:
                return
            if not (reason := repository.push(repository.commit(parent, data, self.message(file.config, content)))):
                return
            rejected = parent.commit
        raise Unreachable(f"{self.options.branch} changed during each of {ATTEMPTS} pushes, so nothing was written.")

    def note_push(self, content: bytes, before: Loads | None) -> None:
        self._push = _Push(checksum(content), before, Deadline(2 * self.options.timeout))

    @property
    def own_file_name(self) -> str:
        return self.options.path.rpartition("/")[2]

    def own_file(self) -> bytes:
        return self.repository().fetch().data

    def require_partitions_kept(self, old: bytes, new: bytes) -> None:
        """The scheduler hangs on an update that drops one. The tool may deploy any commit, however late."""
        dropped = verify_load.dropped_partitions(self.target.scheduler, old, new)
        if dropped and not self.watcher.objection(old):
            raise Unreachable(
                f"That commit would remove the partition {dropped[0]}, which the scheduler has or may still get. This "
                "would hang the scheduler. Nothing was pushed. Commit it yourself, and restart the scheduler once it "
                "is deployed."
            )

    def _loads_before(self, old: bytes, new: bytes, deadline: Deadline) -> Loads | None:
        if self.options.deployed_file and verify_load.look_alike(self.target.scheduler, old, new):
            # Otherwise the previous commit's refresh could be counted late, and be mistaken for this one's.
            time.sleep(min(self.options.count_lag, deadline.left / 2))
        return self.watcher.loads(deadline.within(deadline.left / 4))

    def message(self, old: bytes, new: bytes) -> str:
        what = inert(described(self.target.scheduler, old, new))
        return f"{self.target.name}: {what}\n\nRolled out by queueadmin.\n\nConfig-Checksum: {checksum(new)}\n"

    def refresh(self) -> None:
        scheduler = self.target.scheduler
        try:
            version = self.repository().fetch()
            document = scheduler.read(self.embedded(version.data).config)
        except (Unreachable, Unreadable) as error:
            # The other tool deploys the commit whether or not anyone watches.
            raise Unknown(f"The config in {self.options.path} cannot be compared with the scheduler: {error}") from None
        deadline, deployment = Deadline(self.options.sync_timeout), self._deployment(document.data)
        snapshot, seen_to_change = self._await_shown(document, deployment, deadline)
        if snapshot.checksum:
            return
        if doubt := verify_load.doubt(
            scheduler, document, snapshot, self._earlier(version), seen_to_change=seen_to_change
        ):
            self._await_load(doubt, deployment, deadline)
        if refusal := verify_load.refusal(scheduler, document, snapshot, self._earlier(version)):
            raise Unknown(refusal)

    def _deployment(self, content: bytes) -> Deployment:
        push, self._push = self._push, None
        before = push.before if push and push.config == checksum(content) and push.fresh.left else None
        return Deployment(lambda found: means_the_same(self.target.scheduler, found, content), before)

    def _await_shown(self, document: Document, deployment: Deployment, deadline: Deadline) -> tuple[Snapshot, bool]:
        """The first report that matches, and whether one before it did not."""
        problem, differed = "No time was left to check.", False
        for number, _ in enumerate(self._ticks(deadline)):
            # The files come first: a report taken before they arrived says nothing about them.
            undeployed = self._undeployed(deployment)
            try:
                snapshot = self.observe()
            except Unreachable as error:
                problem = str(error)
                continue
            missing = verify_load.missing(self.target.scheduler, document, snapshot)
            if not (problem := missing or undeployed):
                return snapshot, differed
            differed |= bool(missing)
            if not number and (objection := self.watcher.objection(document.data)):
                raise Refused(objection)
        raise Unknown(f"The commit was not deployed within {deadline}. {problem} See the tool that syncs the branch.")

    def _await_load(self, doubt: str, deployment: Deployment, deadline: Deadline) -> None:
        if not self.options.deployed_file:
            raise Unknown(f"{doubt} Set deployed_file, so that queueadmin can verify that the new file is loaded.")
        for _ in self._ticks(deadline):
            if deployment.loaded:
                break
            self._undeployed(deployment)
        if not deployment.loaded:
            raise Unknown(
                f"{doubt} The file has arrived, but within {deadline} the active ResourceManager was not seen to "
                "load it. Check that your tool runs `yarn rmadmin -refreshQueues`, and that this succeeds."
            )

    def _ticks(self, deadline: Deadline) -> Iterator[None]:
        return deadline.ticks(min(POLL_SECONDS, deadline.seconds / 10))

    def _undeployed(self, deployment: Deployment) -> str:
        loads = self.watcher.loads(Deadline(self.options.timeout))
        return deployment.look(loads, deployed_files.copies(self.options, Deadline(self.options.timeout)))

    def _earlier(self, version: Version) -> Iterator[bytes]:
        try:
            for data in self.repository().earlier(version, EARLIER_VERSIONS):
                with suppress(Unreachable):
                    yield self.embedded(data).config
        except Unreachable as error:
            raise Unknown(f"The scheduler's report cannot be compared with earlier commits. {error}") from error

    def restart(self) -> None:
        raise Unreachable("The git connector cannot restart a scheduler. Use the tool that deploys it.")

    def observe(self, users: frozenset[str] = frozenset()) -> Snapshot:
        return self.watcher.observe(users)

    def workload(self, cursor: bytes) -> WorkloadReport | None:
        return self.watcher.workload(cursor)

    def move_application(self, application: str, queue: str) -> None:
        if managers := self.watcher.managers:
            return applications.move(managers, application, queue)
        return super().move_application(application, queue)

    def kill_application(self, application: str) -> None:
        if managers := self.watcher.managers:
            return applications.kill(managers, application)
        return super().kill_application(application)

    def diagnose(self) -> Iterator[Diagnosis]:
        yield from self.watcher.diagnose()
        if self.options.mode != Mode.AUTOMATIC:
            return
        yield (push := diagnose_call("Dry run of a push", self._check_push))
        if self.pull_requests:
            yield from diagnosis.diagnose_pull_requests(self.repository())
        elif not push.problem:
            yield diagnosis.diagnose_protection(self.repository())

    def _check_push(self) -> None:
        repository = self.repository()
        version = repository.fetch()
        self.embedded(version.data).check_editable()
        repository.push(version.commit, "--dry-run", branch=diagnosis.TRIAL_BRANCH if self.pull_requests else "")
