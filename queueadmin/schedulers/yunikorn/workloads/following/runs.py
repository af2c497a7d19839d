"""The runs that one poll deals with, by the hash of their application's id."""

from queueadmin.core.workloads.recording import Outcome
from queueadmin.schedulers.yunikorn.workloads.answers import Listed
from queueadmin.schedulers.yunikorn.workloads.following.cursor import MILLISECOND, RunState, Sizes
from queueadmin.schedulers.yunikorn.workloads.following.run import Run


class Runs:
    def __init__(self, states: dict[bytes, RunState], sizes: Sizes, last_poll: int) -> None:
        self.sizes, self.last_poll = sizes, last_poll
        self.open = {name: Run(name, state, sizes) for name, state in states.items()}
        self.ended: dict[bytes, list[Run]] = {}
        self.rejected: list[Run] = []

    def make(self, name: bytes, at: int, *, guessed: bool = False) -> Run:
        return Run(name, RunState(at, {}, {}), self.sizes, guessed=guessed)

    def begin(self, name: bytes, at: int, *, guessed: bool = False) -> Run:
        run = self.open[name] = self.make(name, at, guessed=guessed)
        return run

    def finish(self, run: Run, outcome: Outcome, at: int, *, pods_until: int) -> None:
        run.finish(outcome, at, pods_until=pods_until)
        self._close(run)
        self.ended.setdefault(run.name, []).append(run)

    def reject(self, run: Run, code: str, at: int) -> None:
        run.finish(Outcome.REJECTED, at, pods_until=at)
        run.rejection = str(code)
        self._close(run)
        self.rejected.append(run)

    def _close(self, run: Run) -> None:
        if self.open.get(run.name) is run:
            del self.open[run.name]

    def last_ended(self, name: bytes) -> Run | None:
        return self.ended[name][-1] if name in self.ended else None

    def ended_as(self, name: bytes, listed: Listed) -> Run | None:
        """The run that an entry of a list describes, if it has ended. Runs of one id never overlap."""
        accepted = listed.accepted // MILLISECOND
        later = (run for run in self.ended.get(name, ()) if run.finished >= accepted)
        return min(later, key=lambda run: run.finished, default=None)
