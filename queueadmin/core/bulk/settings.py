"""Setting or clearing one setting in many queues."""

from dataclasses import replace
from fnmatch import fnmatchcase

from queueadmin.core.bulk.outcome import OnQueues, Outcome, outcome
from queueadmin.core.catalogue import Scope
from queueadmin.core.comparison import CheckedConfig
from queueadmin.core.document import Address, BadEdit, Document, Put, QueueId, Value
from queueadmin.core.operations.values import spelt, spelt_items

_MOST_ROUNDS = 12
_ONLY = {Scope.LEAF: "leaf queues", Scope.PARENT: "parent queues", Scope.PARTITION: "the general settings"}


class SetMany(OnQueues, frozen=True, kw_only=True, tag="set-many"):
    key: str
    value: Value | None

    @property
    def note(self) -> str:
        return f"{'Cleared' if self.value is None else 'Set'} {self.key} of {self.where}"

    def outcome(self, checked: CheckedConfig) -> Outcome:
        if not self.key.strip():
            raise BadEdit("Enter the name of the setting.")
        before = checked.document
        queues = self.chosen(before)
        left_out = {} if self.value is None else self._out_of_scope(checked, queues)
        values = self._values(checked, [queue for queue in queues if queue not in left_out], left_out)
        if not values:
            raise BadEdit(next(iter(left_out.values())))
        after = self._settled(checked, values)
        edits = [Put(at, value) for at, value in values.items() if before.meaning(at) != after.meaning(at)]
        if len(edits) != sum(before.value(at) != after.value(at) for at in values):
            after = before.edit(edits)  # Another spelling of the same value is no change.
        same = f"{self.key} is not set there." if self.value is None else f"{self.key} already has this value."
        edited = {edit.address for edit in edits}
        left_out |= {at.owner: same for at in values if at not in edited}
        return outcome(before, after, edits, left_out.items())

    def _out_of_scope(self, checked: CheckedConfig, queues: list[QueueId]) -> dict[QueueId, str]:
        """A key that the catalogue lacks is written, and the findings say what the scheduler makes of it."""
        scopes = {spec.scope for spec in checked.scheduler.catalogue() if fnmatchcase(self.key, spec.key)}
        if not scopes or Scope.QUEUE in scopes:
            return {}
        why = f"{self.key} applies only to {' and '.join(text for scope, text in _ONLY.items() if scope in scopes)}."
        return {
            queue: why for queue in queues if (Scope.LEAF if checked.is_leaf(queue) else Scope.PARENT) not in scopes
        }

    def _values(
        self, checked: CheckedConfig, queues: list[QueueId], left_out: dict[QueueId, str]
    ) -> dict[Address, Value | None]:
        values: dict[Address, Value | None] = {}
        for queue in queues:
            at = Address(*queue, self.key)
            try:
                if isinstance(self.value, str):
                    values[at] = spelt(checked, at, self.value)
                else:
                    values[at] = spelt_items(checked, at, self.value) if self.value else None
            except BadEdit as cause:
                left_out[queue] = str(cause)
        return values

    def _settled(self, checked: CheckedConfig, values: dict[Address, Value | None]) -> Document:
        """What a size comes to may depend on the parent's or a sibling's, so `values` is corrected until it holds."""
        before, queues = checked.document, [at.owner for at in values]
        for _ in range(_MOST_ROUNDS):
            edits = [Put(at, value) for at, value in values.items() if value != before.value(at)]
            after = before.edit(edits) if edits else before
            if not edits or all(value == self.value for value in values.values()):
                return after
            failed: dict[QueueId, str] = {}
            again = self._values(replace(checked, document=after), queues, failed)
            if failed:
                raise BadEdit(next(iter(failed.values())))
            if again == values:
                return after
            values.update(again)
        raise BadEdit("These sizes depend on each other, and cannot all be met. Ask for less, or type the shares.")
