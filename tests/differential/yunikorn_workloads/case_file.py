"""Cases with what the real core did, one a line, so that they can be scored again without it."""

import gzip
import json

import msgspec

from tests.differential.yunikorn_workloads import judge
from tests.differential.yunikorn_workloads.cases import generate


def judged(version, seed, *, messy):
    """A case with `results` on both sides, and the `recording` of the side before, also as `samples_only`."""
    case = generate(seed, messy=messy)
    ran = {side: judge.run(version, case, case[side]) for side in ("before", "after")}
    return case | {
        "version": version,
        "results": {side: judge.results(case, reports) for side, reports in ran.items()},
        "recording": msgspec.to_builtins(judge.recording(case, ran["before"])),
        "samples_only": msgspec.to_builtins(judge.recording(case, ran["before"], pods=False)),
    }


def write(path, cases):
    with gzip.GzipFile(path, "wb", mtime=0) as file:
        file.writelines(json.dumps(case, separators=(",", ":")).encode() + b"\n" for case in cases)


def read(path):
    with gzip.open(path) as lines:
        return [json.loads(line) for line in lines]
