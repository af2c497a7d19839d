"""The manual names all that there is, and nothing that there is not."""

import ast
import json
import re
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path
from urllib.parse import urlsplit

import click
import pytest

from queueadmin.cli.main import main
from tests.docs.pages import PAGES, PROJECT, anchors, code, inline

SOURCES = sorted((PROJECT / "queueadmin").rglob("*.py"))
CODE = [text for path in PAGES.values() for text in code(path)]
OPTION = r"(?<![\w-])--?[a-z][a-z-]*"
VARIABLE = r"QUEUEADMIN_[A-Z_]*[A-Z]\b"
OPTIONS_OF_OTHER_PROGRAMS = {"--all", "--limit", "--list-hosts"}
FINDING_MAKERS = {"Finding", "Unreadable", "error", "warning", "destructive"}
# Many names are put together at run time, so the settings are loaded with an environment that notes each one asked for.
SPY = """
import json, os
asked = set()
class Noting(type(os.environ)):
    def __getitem__(self, name):
        asked.add(name)
        return super().__getitem__(name)
os.environ.__class__ = Noting
import queueadmin.settings
print(json.dumps(list(asked)))
"""


def commands(group=main, words=()):
    for name in group.list_commands(None):
        command = group.get_command(None, name)
        if isinstance(command, click.Group):
            yield from commands(command, (*words, name))
        else:
            yield " ".join((*words, name)), command


COMMANDS = dict(commands())


def read(file):
    return file.read_text(encoding="utf-8", errors="replace")


def options(command):
    names = {name for each in command.params for name in (*each.opts, *each.secondary_opts)}
    return {name for name in names if name.startswith("-")}


def links(path):
    """Each as a file and an anchor."""
    targets = [link.attrs["href"] for link in inline(path, "link_open")]
    targets += [image.attrs["src"] for image in inline(path, "image")]
    parts = [part for part in map(urlsplit, targets) if not part.scheme]
    return [((path.parent / (part.path or path.name)).resolve(), part.fragment) for part in parts]


def listed_commands():
    """From each command in commands.md to the page that its row leads to."""
    rows = re.findall(
        r"^\| \[`([a-z][a-z-]*(?: [a-z]+)?)\b[^`]*`\]\(([^)#]+)", PAGES["commands.md"].read_text(), re.MULTILINE
    )
    return {name: PAGES[Path(page).name] for name, page in rows}


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    found = links(PAGES[page])
    assert [(file, at) for file, at in found if not file.exists() or (at and at not in anchors(file))] == []


def test_every_page_is_at_most_two_links_from_the_readme():
    near = {file for file, _ in links(PAGES["README.md"]) if file.suffix == ".md"}
    reached = near | {file for page in near for file, _ in links(page)}
    assert [name for name, path in PAGES.items() if path.resolve() not in reached] == ["README.md"]


def test_the_pages_that_other_files_name_exist():
    files = [*SOURCES, *(path for name in ("deploy", "examples", "scripts") for path in (PROJECT / name).rglob("*"))]
    named = {
        (file, page) for file in filter(Path.is_file, files) for page in re.findall(r"docs/[\w/-]+\.md", read(file))
    }
    assert named
    assert [(file, page) for file, page in named if not (PROJECT / page).exists()] == []


def test_the_test_modules_and_files_that_the_manual_names_exist():
    modules = {name for text in CODE for name in re.findall(r"-m (tests\.[\w.]+)", text)}
    files = {name for text in CODE for name in re.findall(r"(?<![\w/])(?:tests|scripts|\.ci)/[\w/.-]+", text)}
    assert modules
    assert [name for name in modules if not find_spec(name)] == []
    assert [name for name in files if not (PROJECT / name).exists()] == []


def test_one_page_lists_exactly_the_commands():
    assert listed_commands().keys() == COMMANDS.keys()


@pytest.mark.parametrize("name", COMMANDS)
def test_a_commands_page_names_each_of_its_options(name):
    named = set(re.findall(OPTION, "\n".join(code(listed_commands()[name]))))
    defaults = {each.opts[0] for each in COMMANDS[name].params if each.secondary_opts and each.default is True}
    assert {option for option in options(COMMANDS[name]) if option.startswith("--")} - named - defaults == set()


def test_each_call_in_the_manual_has_a_real_command_and_its_own_options():
    calls = [call for text in CODE for call in re.findall(r"(?m)(?:^|[$|] |['(]|bin/)queueadmin ([a-z][^|#\n]*)", text)]
    assert calls
    for call in calls:
        names = [name for name in COMMANDS if f"{call} ".startswith(f"{name} ") or name.startswith(f"{call} ")]
        assert names, call
        assert set(re.findall(OPTION, call)) <= options(COMMANDS[names[0]]) | {"--help"}, call


def test_each_option_that_stands_alone_exists():
    named = {option for text in CODE if text.startswith("--") for option in re.findall(OPTION, text)}
    tools = [
        file for name in ("benchmarks", "differential", "fuzz") for file in (PROJECT / "tests" / name).rglob("*.py")
    ]
    others = OPTIONS_OF_OTHER_PROGRAMS | set(re.findall(OPTION, "".join(map(read, tools))))
    assert named - set().union(*map(options, COMMANDS.values())) - others == set()


def test_the_manual_names_exactly_the_settings(tmp_path):
    environment = {"QUEUEADMIN_HOME": str(tmp_path)}
    asked = json.loads(subprocess.check_output([sys.executable, "-c", SPY], env=environment, cwd=PROJECT))
    written = {name for file in SOURCES for name in re.findall(f'"({VARIABLE})"', read(file))}
    real = written | {name for name in asked if name.startswith("QUEUEADMIN_") and not name.endswith("_FILE")}
    named = {name for text in CODE for name in re.findall(VARIABLE, text)}
    assert real - named == set()
    assert {name for name in named - real if name.removesuffix("_FILE") not in real} == set()


def test_each_finding_code_has_a_row():
    calls = [node for file in SOURCES for node in ast.walk(ast.parse(read(file))) if isinstance(node, ast.Call)]
    made = [call for call in calls if getattr(call.func, "id", getattr(call.func, "attr", "")) in FINDING_MAKERS]
    words = {str(each.value) for call in made for each in call.args[:2] if isinstance(each, ast.Constant)}
    codes = {word for word in words if re.fullmatch("[a-z0-9-]+", word)}
    pages = {PAGES["findings.md"], *(file for file, _ in links(PAGES["findings.md"]))}
    cells = "".join(re.findall(r"(?m)^\|[^|]*", "".join(map(read, pages))))
    assert "capacity-sum" in codes
    assert codes - set(re.findall(r"`([a-z0-9-]+)`", cells)) == set()
