"""Calls to the Kubernetes API, each with a total time-out and the connector's errors."""

import re
from collections.abc import Callable, Mapping
from http import HTTPStatus
from itertools import islice
from typing import Any, Self, TypeVar

import httpx2
import msgspec
from lightkube import ApiError, Client, ConfigError
from lightkube.config.client_adapter import verify_cluster
from lightkube.config.kubeconfig import SingleConfig
from lightkube.config.models import User
from lightkube.generic_resource import (
    GenericGlobalResource,
    GenericNamespacedResource,
    create_global_resource,
    create_namespaced_resource,
)
from lightkube.types import PatchType

from queueadmin.connectors.base import ConnectorError, Refused, Unknown, Unreachable
from queueadmin.connectors.transport.deadline import Deadline
from queueadmin.connectors.transport.http import CHECK_VARIABLES, BadStatus, is_loopback
from queueadmin.connectors.yunikorn_kubernetes.client import credentials
from queueadmin.connectors.yunikorn_kubernetes.options import YuniKornOptions

T = TypeVar("T")
Kind = type[GenericNamespacedResource]
# Generic kinds, because lightkube's own models fail on an object that lacks a field they require.
CONFIG_MAP = create_namespaced_resource("", "v1", "ConfigMap", "configmaps")
DEPLOYMENT = create_namespaced_resource("apps", "v1", "Deployment", "deployments")
NODE = create_global_resource("", "v1", "Node", "nodes")
NAMESPACE = create_global_resource("", "v1", "Namespace", "namespaces")
ACCESS_REVIEW = create_global_resource(
    "authorization.k8s.io", "v1", "SelfSubjectAccessReview", "selfsubjectaccessreviews"
)
PAGE = 500
WEBHOOK_DENIAL = re.compile(r'admission webhook "[^"]*" denied the request')
NEVER_SENT = (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.ProxyError, httpx2.UnsupportedProtocol)
ADVICE: dict[int, str] = {
    HTTPStatus.UNAUTHORIZED: " The credentials are wrong or have expired.",
    HTTPStatus.FORBIDDEN: " examples/yunikorn-role.yaml has the required permissions.",
}


class Metadata(msgspec.Struct, rename="camel"):
    name: str = ""
    resource_version: str = ""
    generation: int = 0
    labels: dict[str, str] = {}
    annotations: dict[str, str] = {}
    managed_fields: list[dict[str, Any]] = []


class _NamedTransport(httpx2.HTTPTransport):
    """Expects a certificate for another name than the one in the address."""

    def __init__(self, config: SingleConfig, name: str) -> None:
        super().__init__(verify=verify_cluster(config.cluster, config.user or User(), config.abs_file))
        self._name = name

    def handle_request(self, request: httpx2.Request) -> httpx2.Response:
        request.extensions = {**request.extensions, "sni_hostname": self._name}
        return super().handle_request(request)


class Kube:
    """A session whose calls end at `deadline`. Use it in a `with` block."""

    def __init__(self, options: YuniKornOptions, deadline: Deadline) -> None:
        self.deadline = deadline
        config, route = credentials.load(options, deadline)
        try:
            address = httpx2.URL(config.cluster.server)
            self._client = Client(
                config,
                namespace=options.namespace,
                timeout=httpx2.Timeout(min(options.timeout, deadline.seconds)),
                field_manager="queueadmin",
                trust_env=not (options.in_cluster or is_loopback(address.host)),
                proxy=route.proxy_url or None,
                transport=_NamedTransport(config, route.tls_server_name) if route.tls_server_name else None,
            )
        except (ImportError, httpx2.InvalidURL):
            # The message may quote a part of a password.
            raise Unreachable(f"The address of Kubernetes or of a proxy cannot be used. {CHECK_VARIABLES}") from None
        except (ConfigError, OSError, ValueError) as error:
            raise Unreachable(f"The address, certificates or user for Kubernetes cannot be used: {error}.") from error
        self.name = f"The Kubernetes API at {address.netloc.decode()}"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._client.close()

    def get(self, kind: Kind, name: str, shape: type[T]) -> T | None:
        try:
            return self._call(lambda: msgspec.convert(dict(self._client.get(kind, name)), shape))
        except BadStatus as error:
            if error.status == HTTPStatus.NOT_FOUND:
                return None
            raise

    def listed(self, kind: type[GenericGlobalResource], shape: type[T], most: int | None = None) -> list[T]:
        """Page by page. No page is asked for after the first `most` objects."""
        return self._call(
            lambda: [
                msgspec.convert(dict(each), shape) for each in islice(self._client.list(kind, chunk_size=PAGE), most)
            ]
        )

    def may(self, attributes: Mapping[str, str]) -> bool:
        """Asks the server's authorizer, which stores nothing."""
        review = ACCESS_REVIEW(spec={"resourceAttributes": dict(attributes)})
        return self._call(lambda: bool((self._client.create(review).get("status") or {}).get("allowed")))

    def patch(self, kind: Kind, name: str, patch: Mapping[str, Any], *, dry_run: bool = False) -> None:
        """A merge patch: None removes a key, and all that it does not name is kept."""
        self._call(
            lambda: self._client.patch(kind, name, dict(patch), patch_type=PatchType.MERGE, dry_run=dry_run),
            in_doubt=Unreachable if dry_run else Unknown,
        )

    def apply(self, kind: Kind, name: str, manifest: Mapping[str, Any]) -> None:
        """Creates an object in a way that a Role can limit to one name. A rival's value for a key of it gives 409."""
        self._call(lambda: self._client.patch(kind, name, dict(manifest), patch_type=PatchType.APPLY), Unknown)

    def _call(self, request: Callable[[], T], in_doubt: type[ConnectorError] = Unreachable) -> T:
        if not self.deadline.left:
            raise Unreachable(f"{self.name} was not called, because the time-out of {self.deadline} had passed.")
        try:
            return self.deadline.wait_for(request)
        except ApiError as error:
            raise self._failure(error, in_doubt) from error
        except (ConfigError, *NEVER_SENT) as error:
            advice = "Check that it is running, and its address and certificate in the kubeconfig."
            raise Unreachable(f"{self.name} cannot be reached: {str(error).rstrip('.')}. {advice}") from error
        except httpx2.LocalProtocolError:
            # Its message quotes the header that it refused.
            raise Unreachable(f"{self.name} was not called: the token has a line break or an extra space.") from None
        except (TimeoutError, httpx2.TimeoutException) as error:
            raise in_doubt(f"{self.name} did not answer within {self.deadline}.") from error
        except (httpx2.HTTPError, OSError, ValueError, msgspec.MsgspecError) as error:
            raise in_doubt(f"{self.name} gave no usable answer: {str(error).rstrip('.')}.") from error

    def _failure(self, error: ApiError, in_doubt: type[ConnectorError]) -> ConnectorError:
        status, reason = error.response.status_code, " ".join(str(error.status.message or "").split())[:2000]
        if WEBHOOK_DENIAL.match(reason):
            return Refused(reason)
        message = f"{self.name} answered {status}: {reason.rstrip('.')}.{ADVICE.get(status, '')}"
        return in_doubt(message) if status >= HTTPStatus.INTERNAL_SERVER_ERROR else BadStatus(message, status)
