"""House rules and their exceptions. A rule has the keys of the rules file."""

from rest_framework.fields import CharField, IntegerField, ListField

from queueadmin.api.serializers.base import (
    ObjectField,
    Serializer,
    TypedField,
    config_text,
    local_time,
    optional_text,
    positive_integer,
)
from queueadmin.core.findings import FindingJson
from queueadmin.core.house_rules.rule import Rule, RuleException
from queueadmin.core.house_rules.validate import MAX_RULES


def _number() -> IntegerField:
    return IntegerField(min_value=0, default=None, help_text="As you last read it. If it has changed: 409.")


class HouseRulesOut(Serializer):
    number = IntegerField()
    rules = TypedField(list[Rule])
    exceptions = TypedField(list[RuleException], help_text="Those that have not expired.")


class HouseRulesIn(Serializer):
    number = _number()
    rules = ListField(child=ObjectField(Rule), max_length=MAX_RULES, help_text="All of them.")


class RulesFileIn(Serializer):
    number = _number()
    content = config_text()


class ExceptionKeyIn(Serializer):
    rule = optional_text()
    queue = optional_text()
    partition = optional_text()
    change = positive_integer(default=None, allow_null=True)


class ExceptionIn(ExceptionKeyIn):
    reason = CharField()
    expires = local_time(default="")


class BreachOut(Serializer):
    rule = CharField(source="rule.name")
    finding = TypedField(FindingJson, source="finding.as_json")


class BreachesOut(Serializer):
    breaches = BreachOut(many=True)
    not_judged = TypedField(dict[str, str], help_text="By the name of a rule: why the live config cannot answer it.")
