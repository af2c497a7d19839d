"""The texts that the fuzzer starts from, and the words that it writes into them."""

import json
import re
from importlib.resources import files
from pathlib import Path
from random import Random
from textwrap import indent

from queueadmin.schedulers import scheduler_for
from queueadmin.schedulers.yarn.document import PREFIX
from tests.differential import yarn_configs
from tests.differential.yarn_features import FEATURES, ODD_CAPACITIES
from tests.schedulers.federation.texts import HALVES, policy, weights_xml
from tests.schedulers.yarn import exports
from tests.schedulers.yarn.texts import TWO_QUEUES, element, xml
from tests.schedulers.yunikorn import manifests
from tests.schedulers.yunikorn.generator import Generator
from tests.schedulers.yunikorn.texts import source

PROJECT = Path(__file__).parents[2]
DEMO = files("queueadmin.demo") / "files"

VALUES = [
    *ODD_CAPACITIES,
    *["0", "1", "50", "100", "true", "false", "null", "~", "*", "root", "root.a", "a,b", "a b", " a", "é😀", "İ", "ß"],
    *["1e999", "1e-999", "1e39", "1e-46", "-0", "²", "٣", "9" * 19, "9" * 400, "9" * 5000, "0." + "0" * 400 + "1"],
    *["0x" + "f" * 4000, "0x1p9999", "nan", "inf", ".inf", ".nan", "-Infinity", "1Ei", "500m", "1e30w", "10s", "1h5m"],
    *["[memory=1e30]", "[memory=NaN%]", f"[memory={'9' * 400}]", f"[memory={'9' * 400}w,vcores={'9' * 400}%]"],
    *["${a}", "${env.A:-1}", "{{ a }}", "%user", "u:%user:%user", "g:a:root.a", "(a+)+$", "[", "a: b", "a #b", "- a"],
    *["a\nb", "a\r\nb", "\t", "\x85", "\u2028", "\ufeff", "<&>", "]]>", "--", "'\"\\", "<<", "{}", "{a: [b]}", "\0"],
    *['{"rules": [{"type": "user", "matches": "*", "policy": "custom", "customPlacement": "root.%user"}]}'],
]
XML = [
    *["<!-- a -->", "<![CDATA[a]]>", "&amp;", "&#10;", "&#xD;", "&e;", "<a/>", "<a b='>'>", "</a>", "<?a b?>", "\r"],
    *["<value/>", "<value>1</value>", "<name/>", "<final>true</final>", "<property>", "</property>", "<property/>"],
    *['<!DOCTYPE a [<!ENTITY e "<value>1</value>">]>', '<?xml version="1.0" encoding="Shift_JIS"?>', "\ufeff"],
    *['<property name="a" value="b"/>', ' xmlns="a"', "<configuration>", "</configuration>", "<weight/>", "<id/>"],
]
YAML = [
    *[
        "&a ",
        "*a",
        "<<: *a",
        "<<: [*a]",
        "&b ",
        "*b ",
        "!!str ",
        "!!int ",
        "!!map ",
        "!a ",
        "!unsafe ",
        "? ",
        ": ",
        "- ",
    ],
    *["|\n", ">-\n", "|+2\n", " # a", "---\n", "...\n", "%YAML 1.1\n", "{", "}", "[", "]", ", ", '"', "'", "\r", "\t"],
    *["\\ud800", "\\U0011000F", "\\0", "\x85", "\u2028", "\ufeff", "😀", "null", "[]", "{}", "!%ff ", "!<a b> "],
]
JSON = ["[", "]", "{", "}", ",", ":", '"', "null", "-", "NaN", "1e308", "1e-9", "0", "99999999999", "\n", "\\ud800"]
TOML = ["[", "]", "[[", "{}", "[]", '""', "'''", " = ", "\\u0000", "1979-05-27", "inf", "nan", "-1", "~a/", "//[", ":a"]


def yarn():
    yield (DEMO / "capacity-scheduler.xml").read_bytes()
    yield xml(TWO_QUEUES, "<!-- a -->", element("queue-mappings", "u:a:etl,\n<![CDATA[g:b:adhoc]]>"))
    yield b'<!DOCTYPE a [<!ENTITY e "6">]>' + xml(TWO_QUEUES, '<property name="a" value="&e;"/>')
    yield xml(TWO_QUEUES).decode().encode("utf-16")
    for number, feature in enumerate(dict.fromkeys(FEATURES)):
        config = yarn_configs.valid_config(rng := Random(number), "3.4.2", has_gpus=not number % 5)
        feature(rng, config)
        yield config.render()


def yarn_shapes():
    scheduler = scheduler_for("yarn")
    config = scheduler.read(xml(TWO_QUEUES | {"root.acl_submit_applications": " ", "queue-mappings": "u:a:etl"}))
    yield from (scheduler.export(config, shape) for shape in scheduler.shapes if shape != "xml")
    lines = [f"{PREFIX}{key}: {value}\n" for key, value in TWO_QUEUES.items()]
    yield f"stock: &a\n  {lines[0]}capacity_scheduler:\n  <<: *a\n{indent(''.join(lines[1:]), '  ')}".encode()
    yield f"- Classification: capacity-scheduler\n  Properties:\n{indent(''.join(lines), '    ')}".encode()
    yield "".join(f"CAPACITY-SCHEDULER.XML_{line.replace(': ', '=')}" for line in lines).encode()
    site = {"yarn.acl.enable": "true"}
    yield from (wrap(TWO_QUEUES, site).encode() for wrap in (*exports.FORMS.values(), exports.gcloud))


def yarn_site():
    types = {"/yarn.resource-types": "yarn.io/gpu", "/yarn.resource-types.yarn.io/gpu.maximum-allocation": "4"}
    sizes = {f"/yarn.scheduler.{end}imum-allocation-{unit}": "8" for end in ("min", "max") for unit in ("mb", "vcores")}
    yield xml(
        types | sizes | {"/yarn.acl.enable": "true", "/yarn.admin.acl": "a b", "/yarn.node-labels.enabled": "true"}
    )
    yield xml({"/yarn.cluster.max-application-priority": "${a}", "/a": "5"})


def nodes():
    yield json.dumps({"nodes": [{"memory_mb": 9000, "vcores": 8, "label": "a", "resources": {"gpu": 1}}] * 2}).encode()


def recording():
    samples = [[60, 5120, 5, 5, 36864, 36, 36], [90, 716800, 7, 7, 34816, 34, 34, {"gpu": 1}, None, "master-limit"]]
    first = {"id": "a", "user": "ann", "queue": "root.etl", "submitted": 40, "started": 42, "samples": samples}
    second = {"id": "b", "user": "bob", "queue": "ml", "submitted": 1, "finished": 500, "label": "gpu"}
    second |= {"master": {"memory_mb": 1024, "vcores": 1}, "pods": [[{"memory_mb": 1, "vcores": 1}, 1, 2, 3]]}
    for more in ({}, {"recording": {"period": [0, 600], "poll_seconds": 30, "gaps": [[100, 200]]}}):
        yield f"{json.dumps(first | more)}\n{json.dumps(second)}\n".encode()
    app = {"id": "application_1_1", "user": "ann", "queue": "etl", "state": "FINISHED", "memorySeconds": 9000}
    app |= {"startedTime": 1000, "launchTime": 90_000, "finishedTime": 200_000, "elapsedTime": 199_000}
    waiting = app | {"id": "application_1_2", "state": "ACCEPTED", "launchTime": 0, "finishedTime": 0}
    yield json.dumps({"apps": {"app": [app, waiting]}}).encode()


def yunikorn():
    yield (DEMO / "queues.yaml").read_bytes()
    yield source("- &a {name: a, maxapplications: 1}  # a\n- <<: *a\n  name: b\n  submitacl: |\n    a b").encode()
    for generator in map(Generator, range(12)):
        yield generator.text(generator.config())


def yunikorn_shapes():
    scheduler = scheduler_for("yunikorn")
    config = scheduler.read(source("- name: a  # a\n  maxapplications: 1").encode())
    yield from (scheduler.export(config, shape) for shape in scheduler.shapes if shape != "bare")
    yield json.dumps({"kind": "ConfigMap", "data": {"service.policyGroup": "a", "a.yaml": config.text}}).encode()
    yield b"kind: Secret\n---\n" + scheduler.export(config, "configmap") + b"  log.level: INFO\n"
    yield from (wrap(config.text).encode() for wrap in manifests.FORMS.values())


def federation():
    yield (DEMO / "federation-weights.xml").read_bytes()
    yield weights_xml(policy("a", HALVES), "<!-- a -->", policy("*", [("SC-1", 1), ("SC-1", 0)], "Priority"))
    yield b"<federationWeights><queue><name>a</name><headroomAlpha/></queue></federationWeights>"


def clusters():
    yield from (path.read_bytes() for path in sorted(PROJECT.glob("examples/**/*.toml")))


def notifications():
    yield from re.findall(rb"```toml\n(.*?)```", (PROJECT / "docs/tasks/notifications.md").read_bytes(), re.DOTALL)
