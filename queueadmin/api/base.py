"""What the API's views share."""

from typing import Any, TypeVar, cast

import msgspec
from rest_framework import generics, serializers
from rest_framework.exceptions import ValidationError

from queueadmin.accounts.models import User
from queueadmin.changes.lookup import find_change
from queueadmin.changes.models import Change
from queueadmin.clusters.access import find_cluster
from queueadmin.clusters.models import Cluster

T = TypeVar("T")


class View(generics.GenericAPIView[Any]):
    @property
    def user(self) -> User:
        return cast(User, self.request.user)

    def cluster(self) -> Cluster:
        return find_cluster(self.user, self.kwargs["name"])

    def change(self) -> Change:
        return find_change(self.user, self.kwargs["pk"])

    def body(self, shape: type[serializers.Serializer[Any]]) -> dict[str, Any]:
        return _valid(shape(data=self.request.data))

    def query(self, shape: type[serializers.Serializer[Any]]) -> dict[str, Any]:
        return _valid(shape(data=self.request.query_params))


class ListView(View, generics.ListAPIView[Any]):
    pass


def convert(field: str, value: Any, shape: type[T]) -> T:
    try:
        return msgspec.convert(value, shape)
    except msgspec.ValidationError as error:
        raise ValidationError({field: [str(error)]}) from error


def _valid(serializer: serializers.Serializer[Any]) -> dict[str, Any]:
    serializer.is_valid(raise_exception=True)
    return dict(serializer.validated_data)
