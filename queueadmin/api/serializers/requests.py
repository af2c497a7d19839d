from rest_framework.fields import CharField, ChoiceField, IntegerField, ListField, SerializerMethodField
from rest_framework.serializers import ModelSerializer

from queueadmin.api.serializers.base import (
    RecordSerializer,
    Serializer,
    local_time,
    optional_text,
    positive_integer,
    strings,
)
from queueadmin.requests.models import Kind, Request
from queueadmin.requests.overview import MyQueue
from queueadmin.requests.progress import effects_of

AMOUNT = "Memory or cores, such as 200 GB or 50 cores."


def _names() -> ListField:
    return ListField(child=CharField(max_length=2000), required=False, max_length=1000)


class _TermsIn(Serializer):
    amount = CharField(max_length=60, required=False, help_text=AMOUNT)
    name = CharField(max_length=200, required=False, help_text="Of a new queue.")
    users = _names()
    groups = _names()
    starts = local_time(required=False, allow_blank=True)
    until = local_time(required=False, allow_blank=True)


class WishIn(_TermsIn):
    kind = ChoiceField(Kind.choices)
    queue = CharField(max_length=2000, help_text="For a new queue, its parent.")
    partition = optional_text(2000)
    reason = CharField(max_length=10_000)


class AdjustmentIn(_TermsIn):
    comment = CharField(max_length=10_000, help_text="Why you adjust it. The requester reads this.")
    reason = CharField(max_length=10_000, required=False)
    donor = CharField(
        max_length=2000, required=False, allow_blank=True, help_text="Empty for the one that misses it least."
    )
    locked = _names()


class DeclineIn(Serializer):
    reason = CharField(max_length=10_000)


class StartRequestIn(Serializer):
    confirm = strings(default=list)
    version = positive_integer(required=False, help_text="The version of its change that you read.")


class QueueRequestOut(ModelSerializer[Request]):
    cluster = CharField()
    requester = CharField()
    title = CharField(source="__str__")
    change = IntegerField(source="change_id")
    users = strings()
    groups = strings()
    locked = strings()

    class Meta:
        model = Request
        fields: tuple[str, ...] = (
            *("id", "cluster", "requester", "title", "stage", "status", "change", "created", "kind", "partition"),
            *("queue", "name", "resource", "amount", "users", "groups", "starts", "until", "reason", "donor", "locked"),
        )


class QueueRequestDetailOut(QueueRequestOut):
    effects = SerializerMethodField()
    cautions = strings()

    class Meta:
        model = Request
        fields = (*QueueRequestOut.Meta.fields, "effects", "choice", "cautions")

    def get_effects(self, request: Request) -> list[str]:
        return effects_of(request)


class MyQueueOut(RecordSerializer):
    record = MyQueue
