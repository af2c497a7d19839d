"""What a person is told of, and for admins, how sending goes."""

from typing import Any

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.fields import CharField, ChoiceField, ListField
from rest_framework.request import Request
from rest_framework.response import Response

from queueadmin.api.base import ListView, View
from queueadmin.notifications.actions import choose_topics, send_test, visible_deliveries
from queueadmin.notifications.channels import Setup, setup
from queueadmin.notifications.models import Delivery
from queueadmin.notifications.topics import Topic, topics_of


class Topics(serializers.Serializer[Any]):
    topics = ListField(child=ChoiceField(Topic.values), max_length=100, help_text="Those that reach you by e-mail.")


class TestIn(serializers.Serializer[Any]):
    channel = CharField(max_length=64, help_text="A channel's name, or `email`.")


class ChannelOut(serializers.Serializer[Any]):
    name = CharField()
    type = CharField()
    clusters = ListField(child=CharField(), allow_null=True, help_text="Null for all.")
    topics = ListField(child=CharField(), allow_null=True, help_text="Null for all.")


class ChannelsOut(serializers.Serializer[Any]):
    channels = ChannelOut(many=True)
    problem = CharField(help_text="A mistake in notifications.toml, if there is one.")


class DeliveryOut(serializers.ModelSerializer[Delivery]):
    action = CharField(source="event.action")
    cluster = CharField(source="event.cluster")
    user = CharField(allow_null=True)
    state = CharField(help_text="waiting, sent or failed.")

    class Meta:
        model = Delivery
        fields = ("id", "event", "action", "cluster", "channel", "user", "state", "attempts", "due", "error", "created")


class Preferences(View):
    @extend_schema(responses=Topics)
    def get(self, request: Request) -> Response:
        return Response({"topics": topics_of(self.user)})

    @extend_schema(request=Topics, responses=Topics)
    def put(self, request: Request) -> Response:
        """`emergency` stays on, whether it is listed or not."""
        choose_topics(self.body(Topics)["topics"], by=self.user)
        return self.get(request)


class Channels(View):
    @extend_schema(responses=ChannelsOut)
    def get(self, request: Request) -> Response:
        """Without addresses or secrets. Only the server's admins and auditors see any."""
        found = setup() if self.user.sees_everything else Setup()
        return Response({"channels": found.described(), "problem": found.problem})


class Deliveries(ListView):
    """Those of the last 30 days, for the clusters of which you are an admin."""

    serializer_class = DeliveryOut
    queryset = Delivery.objects.none()

    def get_queryset(self) -> QuerySet[Delivery]:
        return visible_deliveries(self.user)


class Test(View):
    @extend_schema(request=TestIn, responses={202: DeliveryOut})
    def post(self, request: Request) -> Response:
        return Response(DeliveryOut(send_test(self.body(TestIn)["channel"], by=self.user)).data, 202)
