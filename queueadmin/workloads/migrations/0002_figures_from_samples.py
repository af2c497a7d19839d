"""Earlier releases kept single samples of each queue's guaranteed and used memory. Each counts as one second."""

import zlib
from collections import Counter, defaultdict
from typing import Any

import msgspec
from django.db import migrations

MB = 1024**2
STEPS = (1, 6, 24, 96, 384, 1536)


def convert(apps: Any, _: Any) -> None:
    samples = apps.get_model("clusters", "Sample").objects
    blocks, recorders = (apps.get_model("workloads", name).objects for name in ("Block", "Recorder"))
    for cluster in list(samples.values_list("cluster", flat=True).distinct()):
        rows = [
            (int(at.timestamp() // 3600), bytes(packed))
            for at, packed in samples.filter(cluster=cluster).values_list("at", "packed")
        ]
        places = defaultdict(list)
        for hour, packed in rows:
            for step in STEPS:
                places[step, hour - hour % step].append(packed)
        for (hours, start), found in places.items():
            blocks.create(cluster_id=cluster, hours=hours, start=start, shard=1, packed=block(found))
        recorders.create(cluster_id=cluster, edition=f"samples-{cluster}", closed_until=max(rows)[0] + 1)


def block(samples: list[bytes]) -> bytes:
    """A `Span`, with the fields that it had when this was written."""
    sums: defaultdict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    for packed in samples:
        for partition, queues in msgspec.msgpack.decode(zlib.decompress(packed)).items():
            for path, (guaranteed, used) in queues.items():
                borrowed, unused = max(0, used - guaranteed), max(0, guaranteed - used)
                sums[partition, path].update(used=used, guaranteed=guaranteed, borrowed=borrowed, unused=unused, known=1)
    names = ("used", "pending", "guaranteed", "borrowed", "unused", "ceiling")
    figures = {
        queue: [0, 0, {"memory": [*(float(each[name] * MB) for name in names), each["known"]]}]
        for queue, each in sums.items()
    }
    return zlib.compress(msgspec.msgpack.encode([len(samples), len(samples), {"*": figures}]))


class Migration(migrations.Migration):
    dependencies = [("workloads", "0001_initial")]

    operations = [migrations.RunPython(convert, migrations.RunPython.noop)]
