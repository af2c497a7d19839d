"""What is typed into the lab's terminal: the things that happen outside queueadmin."""

import inspect
import shlex
import textwrap
from typing import NamedTuple

import click
import httpx2

from queueadmin.core.document import BadEdit
from queueadmin.core.findings import Unreadable
from tests.real.lab_mail import Sink
from tests.real.oidc_provider import OidcProvider
from tests.real.yarn import Job

cluster_argument = click.argument("cluster")


class Lab(NamedTuple):
    clusters: dict
    sink: Sink
    provider: OidcProvider


def act_on(cluster, name, *arguments):
    clusters = click.get_current_context().obj.clusters
    if cluster not in clusters:
        raise click.ClickException(f"There is no cluster {cluster}. The lab has {', '.join(clusters)}.")
    if not hasattr(clusters[cluster], name):
        able = [each for each in clusters if hasattr(clusters[each], name)]
        raise click.ClickException(f"{cluster} cannot do that. Try {' or '.join(able)}.")
    return getattr(clusters[cluster], name)(*arguments)


@click.group()
def console():
    pass


@console.command(options_metavar="[--label LABEL] [--containers N] [--seconds N]")
@cluster_argument
@click.argument("user")
@click.argument("queue", default="")
@click.option("--label")
@click.option("--containers", type=click.IntRange(0, 100), default=0)
@click.option("--seconds", type=click.IntRange(0, 6 * 3600), default=0)
def submit(cluster, user, queue, label, containers, seconds):
    """Run a test job of 1 GB, and say where it lands. On YARN it asks for this label, or else its queue's default.
    On YuniKorn it is a pod of the namespace dev. It asks for more containers or pods of 1 GB with --containers.
    With --seconds it ends: on YARN once it has held each container that long, on YuniKorn that long from now."""
    return act_on(cluster, "submit", user, queue, label, Job(containers, seconds) if containers or seconds else None)


@console.command()
@cluster_argument
@click.argument("queue")
def end(cluster, queue):
    """End a queue's applications, which lets a drain finish."""
    return f"Ended {', '.join(act_on(cluster, 'end', queue)) or 'nothing: it has no applications'}."


@console.command(options_metavar="[--unloaded|--standby]")
@cluster_argument
@click.argument("queue")
@click.argument("key")
@click.argument("value")
@click.option("--unloaded", is_flag=True)
@click.option("--standby", is_flag=True)
def edit(cluster, queue, key, value, unloaded, standby):
    """Make drift: edit and load the file, or only store it, or only the standby's.
    After --unloaded, YuniKorn ignores updates until fix."""
    if standby:
        act_on(cluster, "edit_standby", queue, key, value)
    else:
        act_on(cluster, "edit", queue, key, value, not unloaded)


@console.command()
@cluster_argument
@click.argument("label", default="")
def pool(cluster, label):
    """Create a node label and start a node with it. With no label, remove both, which fails the node's jobs."""
    if label:
        act_on(cluster, "add_pool", label)
    else:
        act_on(cluster, "remove_pool")


@console.command()
@cluster_argument
@click.argument("action", type=click.Choice(["add", "remove"]))
def node(cluster, action):
    """Add or remove a spare 8 GB node with no label."""
    act_on(cluster, f"{action}_node")


@console.command()
@cluster_argument
@click.argument("how", type=click.Choice(["denied", "hangs"]))
def fail(cluster, how):
    """On YARN, spoil the next refresh. On YuniKorn only hangs works: updates are ignored until fix.
    For the scheduler's own refusal, waive an error instead."""
    act_on(cluster, "fail", how)


@console.command()
@cluster_argument
def stop(cluster):
    """Kill the active ResourceManager. A standby takes over."""
    act_on(cluster, "stop")


@console.command()
@cluster_argument
def fix(cluster):
    """Start what was stopped, and have updates loaded again."""
    act_on(cluster, "fix")


@console.command()
@click.argument("count", type=click.IntRange(min=1), default=1)
@click.pass_obj
def mail(lab, count):
    """Print the last mail in full, or the last COUNT."""
    return lab.sink.last(count) or "No mail has come yet."


@console.command()
@click.argument("state", type=click.Choice(["down", "up"]))
@click.pass_obj
def sso(lab, state):
    """Take single sign-on down, or bring it back."""
    if state == "down":
        lab.provider.stop()
    else:
        lab.provider.resume()


def manual():
    def entry(command):
        context = click.Context(command)
        options, *arguments = command.collect_usage_pieces(context)
        usage = [command.name, *arguments, *([] if options == "[OPTIONS]" else [options])]
        return f"  {' '.join(usage)}\n{textwrap.indent(inspect.cleandoc(command.help), ' ' * 6)}"

    return "\n".join(["Type these here to act from outside queueadmin:", *map(entry, console.commands.values())])


def answer(line, lab):
    """A typing mistake, or a cluster that refuses, must not end the lab."""
    try:
        words = shlex.split(line)
        if not words or words[0] not in console.commands or "--help" in words:
            return manual()
        return console.main(words, "", standalone_mode=False, obj=lab) or "Done."
    except click.ClickException as error:
        return error.format_message()
    except httpx2.HTTPStatusError as error:
        return f"The cluster refused: {_reason(error.response)}"
    except (BadEdit, Unreadable, ValueError, RuntimeError, TimeoutError, httpx2.HTTPError) as error:
        return str(error).partition("\n\tat ")[0]


def _reason(response):
    try:
        return response.json()["RemoteException"]["message"].rpartition("Exception: ")[2]
    except (ValueError, KeyError):
        return response.text[:500]
