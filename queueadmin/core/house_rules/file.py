"""The rules file: TOML with a `[[rule]]` table for each rule, and an `[[exception]]` table for each exception."""

import json
import re
import tomllib
from collections.abc import Callable, Sequence
from datetime import datetime
from typing import Any

from queueadmin.core.findings import Unreadable
from queueadmin.core.house_rules.rule import Rule, RuleException, RuleSet, given
from queueadmin.core.house_rules.validate import MAX_EXCEPTIONS, MAX_RULES, BadRule, hint, read_exception, read_rule
from queueadmin.core.parts.values import ValuesInForce

MAX_BYTES = 2 * 1024**2
MOST = {"rule": MAX_RULES, "exception": MAX_EXCEPTIONS}
_DEEP_KEY = re.compile(
    r"""(?:^|[{,])[\[ \t]*+(?:(?:[\w-]++|"[^"\n]*+"|'[^'\n]*+')[ \t]*+\.[ \t]*+){70}""", re.MULTILINE
)
"""tomllib takes quadratic time and memory on a key with very many dots."""


def read_rules(data: bytes, schedulers: Sequence[ValuesInForce[Any]]) -> RuleSet:
    """Raises Unreadable, with the line."""
    text, content = _parsed(data)
    lines = text.split("\n")
    for key, tables in content.items():
        line = _line_of(lines, rf"\[*\s*{re.escape(key)}\b")
        if key not in MOST:
            advice = hint(key, MOST) or " Begin each rule with a line [[rule]]."
            raise _bad(f"The file has “{key[:80]}”, which is not a rule or an exception.{advice}", line)
        if not isinstance(tables, list) or not all(isinstance(table, dict) for table in tables):
            raise _bad(f"Begin each {key} with a line [[{key}]], in double brackets.", line)
        if len(tables) > MOST[key]:
            raise _bad(f"The file has more than {MOST[key]:,} {key}s, the most that queueadmin reads.")
    rules: list[Rule] = []

    def another_rule(table: dict[str, Any]) -> None:
        rule = read_rule(table, schedulers)
        if any(each.name == rule.name for each in rules):
            raise BadRule("name", "Another rule has this name. Give each rule its own.")
        rules.append(rule)

    exceptions: list[RuleException] = []
    _read_each(content, "rule", lines, another_rule)
    _read_each(content, "exception", lines, lambda table: exceptions.append(read_exception(table, rules)))
    if not rules and "rule" not in content:
        raise _bad("The file has no rules. Begin each rule with a line [[rule]]. For none at all, write rule = [].")
    return RuleSet(rules=tuple(rules), exceptions=tuple(exceptions))


def _parsed(data: bytes) -> tuple[str, dict[str, Any]]:
    if len(data) > MAX_BYTES:
        raise _bad(f"The rules file is larger than {MAX_BYTES >> 20} MiB, the most that queueadmin reads.")
    try:
        text = data.decode("utf-8-sig")
        if _DEEP_KEY.search(text):
            raise RecursionError
        return text, tomllib.loads(text)
    except UnicodeDecodeError as error:
        raise _bad("The file is not UTF-8 text. Save it as UTF-8.", data.count(b"\n", 0, error.start) + 1) from None
    except RecursionError:
        raise _bad("The file nests too deeply to be a rules file.") from None
    except ValueError as error:
        cause, _, place = str(error).partition(" (at ")
        line = re.match(r"line (\d+)", place)
        advice = " Put a pattern in single quotes." if "\\" in cause else ""
        raise _bad(f"The file is not valid TOML: {cause[:200]}.{advice}", int(line[1]) if line else None) from None


def _read_each(content: dict[str, Any], kind: str, lines: list[str], read: Callable[[dict[str, Any]], None]) -> None:
    for index, table in enumerate(content.get(kind, ())):
        try:
            read(table)
        except BadRule as problem:
            name = f"“{table['name'][:80]}”" if isinstance(table.get("name"), str) else index + 1
            raise _bad(f"{kind.capitalize()} {name}: {problem}", _place(lines, kind, index, problem.key)) from None


def _place(lines: list[str], kind: str, index: int, key: str) -> int | None:
    """The line of the key, or else of its table. tomllib keeps no lines."""
    heads = [number for number, line in enumerate(lines) if line.lstrip().startswith("[[")]
    own = [number for number in heads if lines[number].partition("#")[0].strip("[] \t\r\"'") == kind]
    if index >= len(own):
        return None
    start = own[index]
    end = next((number for number in heads if number > start), len(lines))
    return start + (_line_of(lines[start:end], rf"[\"']?{re.escape(key)}[\"']?\s*[=.]") or 1)


def _line_of(lines: list[str], pattern: str) -> int | None:
    start = re.compile(pattern)
    return next((number for number, line in enumerate(lines, 1) if start.match(line.lstrip())), None)


def _bad(message: str, line: int | None = None) -> Unreadable:
    return Unreadable("bad-rules", message, line, refused=None)


def write_rules(rules: RuleSet) -> str:
    tables = [f"[[rule]]\n{as_toml(each)}" for each in rules.rules]
    tables += [f"[[exception]]\n{as_toml(each)}" for each in rules.exceptions]
    return "\n".join(["# House rules, for `queueadmin check FILE --rules THIS-FILE`.\n", *(tables or ["rule = []\n"])])


def as_toml(table: Rule | RuleException) -> str:
    """JSON spells printable text, numbers and lists as TOML does."""
    return "".join(
        f"{key} = {value.isoformat() if isinstance(value, datetime) else json.dumps(value, ensure_ascii=False)}\n"
        for key, value in given(table).items()
    )
