"""The file that `--rules` names, and its findings."""

from collections.abc import Iterator
from datetime import UTC, datetime
from typing import TYPE_CHECKING

import click
from msgspec.structs import replace

from queueadmin import schedulers
from queueadmin.cli.inputs import Config, read, reading
from queueadmin.core.comparison import ConfigComparison
from queueadmin.core.findings import Finding, Severity, in_reading_order
from queueadmin.core.parts.values import ValuesInForce
from queueadmin.core.wording import listing

if TYPE_CHECKING:
    from queueadmin.core.house_rules.judge import Judgement
    from queueadmin.core.house_rules.rule import RuleSet
    from queueadmin.core.workloads.replay.prediction import Prediction

rules_option = click.option("--rules", "rules_path", metavar="FILE", help="Also apply the house rules in this file.")


class RulesFile:
    """The code of house rules is imported only when a file is given, so that the commands start quickly."""

    def __init__(self, path: str | None) -> None:
        """Ends the command if the file is unreadable. Its rules may be for any scheduler."""
        self.rules = None
        if path is not None:
            from queueadmin.core.house_rules.file import read_rules

            known = (ValuesInForce.of(schedulers.scheduler_for(kind, "")) for kind in schedulers.KINDS)
            with reading(path):
                self.rules = read_rules(read(path), list(filter(None, known)))

    def findings(
        self, config: Config, old: Config | None = None, replay: "Prediction | None" = None
    ) -> tuple[Finding, ...]:
        """With `old`, only what the change brings or makes worse is an error."""
        if self.rules is None or not config.source.whole:
            return ()
        from queueadmin.core.house_rules.judge import Proposal, judge_change, judge_config
        from queueadmin.core.house_rules.waits import waits_of

        now = datetime.now(UTC)
        if old:
            proposal = Proposal(waits=waits_of(replay) if replay else None)
            judged = judge_change(self.rules, ConfigComparison(old.checked, config.checked), now, None, proposal)
        else:
            judged = judge_config(self.rules, config.checked, now)
        broken = config.in_file(each.finding for each in judged.breaches if each.exception or not each.lacks_value)
        misplaced = dict(_misplaced(self.rules, [config, *([old] if old else [])]))
        others = (each for each in _not_judged(config, judged) if each.facts[0] not in misplaced)
        return in_reading_order([*broken, *misplaced.values(), *others])


def _misplaced(rules: "RuleSet", configs: list[Config]) -> Iterator[tuple[str, Finding]]:
    """A blocking rule with a misspelt queue would pass every file. A copy of a rule may prepare for a rename."""
    from queueadmin.core.house_rules.breaches import tops
    from queueadmin.core.house_rules.judge import NOT_JUDGED
    from queueadmin.core.house_rules.rule import RuleAction
    from queueadmin.core.house_rules.validate import hint

    lost = [rule for rule in rules.enabled if not any(tops(rule, each.document) for each in configs)]
    placed = {replace(rule, name="", under="") for rule in rules.enabled if rule not in lost}
    for rule in lost:
        if rule.action is RuleAction.BLOCK and replace(rule, name="", under="") not in placed:
            paths = (queue.path for queue in configs[0].document.queues if queue.path != rule.under)
            advice = hint(rule.under, paths) or " Correct the rule, or switch it off."
            place = f"{rule.under}{rule.partition and f' in {rule.partition}'}"
            message = f"The house rule “{rule.name}” protects nothing, because there is no queue {place}.{advice}"
            yield rule.name, Finding(Severity.ERROR, NOT_JUDGED, message, facts=(rule.name,))


def _not_judged(config: Config, judged: "Judgement") -> Iterator[Finding]:
    from queueadmin.core.house_rules.judge import NOT_JUDGED

    unknown: dict[str, list[str]] = {}
    for each in judged.breaches:
        if each.lacks_value and not each.exception:
            unknown.setdefault(each.rule.name, []).append(str(each.queue))
    causes = {name: f"the value of {listing(queues, 4)} is unknown" for name, queues in unknown.items()}
    advice = "" if config.environment.nodes else ". Give --nodes if it depends on the cluster's size"
    for name, why in {**judged.not_judged, **{name: cause + advice for name, cause in causes.items()}}.items():
        yield Finding(Severity.WARNING, NOT_JUDGED, f"The house rule “{name}” was not judged: {why}.", facts=(name,))
