"""Which API server to call, and as whom. Read again for each session, since tokens rotate."""

import base64
import json
from pathlib import Path
from typing import NamedTuple

import msgspec
import yaml
from lightkube.config.kubeconfig import SERVICE_ACCOUNT, KubeConfig, SingleConfig
from lightkube.config.models import Cluster, User, UserExec
from lightkube.core.exceptions import ConfigError

from queueadmin.connectors.base import Unknown, Unreachable
from queueadmin.connectors.transport import commands, files
from queueadmin.connectors.transport.deadline import Deadline
from queueadmin.connectors.transport.http import require_encryption
from queueadmin.connectors.yunikorn_kubernetes.options import YuniKornOptions

PLUGIN = "kubeconfig's credential command"
IMPERSONATION = ("as", "as-uid", "as-groups", "as-user-extra")


class _Issued(msgspec.Struct, rename="camel"):
    token: str | None = None
    client_certificate_data: str = ""
    client_key_data: str = ""


class _ExecCredential(msgspec.Struct):
    status: _Issued


class Route(msgspec.Struct, frozen=True, rename="kebab"):
    """The keys of a kubeconfig's cluster that lightkube does not read."""

    proxy_url: str | None = None
    tls_server_name: str | None = None


class Access(NamedTuple):
    config: SingleConfig
    route: Route = Route()


def load(options: YuniKornOptions, deadline: Deadline) -> Access:
    config, route = _in_cluster() if options.in_cluster else _from_file(options.kubeconfig, options.context, deadline)
    user = config.user or User()
    try:
        has_secret = user.token or user.token_file or user.exec or user.password
        secret = "its token or password" if has_secret else ""
        require_encryption(options, "The kubeconfig's server", config.cluster.server, secret)
    except ValueError as error:
        raise Unreachable(f"{error}.") from None
    if user.token_file:
        user = msgspec.structs.replace(user, token_file=str(config.abs_file(user.token_file)))
    elif user.exec and not user.token:
        user = _ask_plugin(user.exec, config, deadline)
    return Access(config._replace(user=user), route)


def _in_cluster() -> Access:
    try:
        config = KubeConfig.from_service_account(SERVICE_ACCOUNT).get()
    except (ConfigError, KeyError, OSError) as error:
        raise Unreachable(f"in_cluster is set, but this is not a pod with a service account ({error}).") from error
    assert config
    return Access(config)


def _from_file(path: str, context: str, deadline: Deadline) -> Access:
    try:
        written = yaml.safe_load(files.read(Path(path), deadline))
        config = KubeConfig.from_dict(written, fname=Path(path)).get(context or None)
        assert config
        users = (each.get("user") or {} for each in written.get("users") or () if each["name"] == config.context.user)
        impersonates = any(user.get(key) for user in users for key in IMPERSONATION)
        clusters = {each["name"]: each["cluster"] for each in written["clusters"]}
        route = msgspec.convert(clusters[config.context.cluster], Route)
        ambiguous = not context and len({each["context"]["cluster"] for each in written["contexts"]}) > 1
    except ConfigError as error:
        raise Unreachable(f"The kubeconfig {path} cannot be used: {error}. Check kubeconfig and context.") from error
    except (yaml.YAMLError, ValueError, LookupError, TypeError, AttributeError, msgspec.ValidationError):
        # A parser's message quotes the file, and so perhaps a token.
        message = (
            f"{path} is not a complete kubeconfig. Check it with: kubectl config view --minify --kubeconfig {path}"
        )
        raise Unreachable(message) from None
    if ambiguous:
        raise Unreachable(
            f"{path} has contexts for several clusters, and kubectl use-context would switch this entry to another. "
            f'Name one in clusters.toml, such as context = "{config.context_name}".'
        )
    # lightkube would ignore it, and act with the impersonator's own rights.
    if impersonates:
        raise Unreachable(
            f"The context {config.context_name} of {path} impersonates a user. Use that user's own token."
        )
    # lightkube fills in a local address where the file has none.
    if config.cluster.server in ("", Cluster().server):
        raise Unreachable(f"The context {config.context_name} of {path} names no API server.")
    if route.proxy_url and not route.proxy_url.lower().startswith(("http://", "https://")):
        raise Unreachable(f"The proxy-url in {path} must start with http:// or https://. SOCKS is not supported.")
    # Through a tunnel, the HTTP client always checks the certificate against the server's address.
    if route.proxy_url and route.tls_server_name:
        raise Unreachable(
            f"{path} has both proxy-url and tls-server-name. Put that name in server, and remove tls-server-name."
        )
    return Access(config, route)


def _ask_plugin(plugin: UserExec, config: SingleConfig, deadline: Deadline) -> User:
    """lightkube would run it with no time-out, and only in its beta versions."""
    request = {"apiVersion": plugin.apiVersion, "kind": "ExecCredential", "spec": {"interactive": False}}
    variables = {each.name: each.value for each in plugin.env or ()} | {"KUBERNETES_EXEC_INFO": json.dumps(request)}
    program = str(config.abs_file(plugin.command)) if "/" in plugin.command else plugin.command
    # Its standard output is the secret, and stays out of messages.
    try:
        done = commands.run([program, *(plugin.args or ())], PLUGIN, deadline, variables)
    except Unknown:
        raise Unreachable(f"The {PLUGIN} did not finish within {deadline}.") from None
    if done.status:
        raise Unreachable(f"The {PLUGIN} {commands.Completed(done.status, '', done.stderr, done.cut).summary}")
    try:
        issued = msgspec.json.decode(done.stdout, type=_ExecCredential).status
    except msgspec.DecodeError:
        raise Unreachable(f"The {PLUGIN} printed no ExecCredential.") from None
    certificate, key = (
        base64.b64encode(pem.encode()).decode() or None
        for pem in (issued.client_certificate_data, issued.client_key_data)
    )
    return User(token=issued.token, client_cert_data=certificate, client_key_data=key)
