"""Whether Kubernetes would allow a rollout. It asks for access reviews and dry runs only."""

from collections.abc import Iterator
from functools import partial

from queueadmin.connectors.base import Diagnosis, Mode
from queueadmin.connectors.doctor import diagnose_call
from queueadmin.connectors.yunikorn_kubernetes import deployment, namespaces, store
from queueadmin.connectors.yunikorn_kubernetes.client.kube import Kube
from queueadmin.connectors.yunikorn_kubernetes.configmaps import CONFIGS, DEFAULTS
from queueadmin.connectors.yunikorn_kubernetes.options import YuniKornOptions

GRANT = "examples/yunikorn-role.yaml grants it."


def diagnose(kube: Kube, options: YuniKornOptions) -> Iterator[Diagnosis]:
    right = partial(_right, kube, options.namespace)
    reading = [right("get", "configmaps", name) for name in (CONFIGS, DEFAULTS)]
    yield from reading
    if not kube.may({"verb": "list", "resource": "nodes"}):
        yield Diagnosis("Right to list nodes", advice=f"Without it, readiness and cordons are not seen. {GRANT}")
    yield namespaces.diagnose(kube)
    if options.mode != Mode.AUTOMATIC or any(each.problem for each in reading):
        return
    layers = store.read(kube)
    verbs = ("patch",) if layers.configs.metadata.resource_version else ("patch", "create")
    writing = [right(verb, "configmaps", CONFIGS) for verb in verbs]
    yield from writing
    if not any(each.problem for each in writing):
        yield diagnose_call("Dry run of a write", store.replace, kube, layers.content, layers.content, dry_run=True)
    if name := options.deployment:
        restarting = [right(verb, "deployments", name, "apps") for verb in ("get", "patch")]
        yield from restarting
        if not any(each.problem for each in restarting):
            yield diagnose_call("Dry run of a restart", deployment.roll, kube, name, dry_run=True)


def _right(kube: Kube, namespace: str, verb: str, resource: str, name: str, group: str = "") -> Diagnosis:
    subject = f"Right to {verb} {resource}/{name}"
    if kube.may({"namespace": namespace, "verb": verb, "group": group, "resource": resource, "name": name}):
        return Diagnosis(subject)
    return Diagnosis(subject, f"Kubernetes denies it in the namespace {namespace}.", GRANT)
