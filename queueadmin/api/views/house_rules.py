"""A cluster's house rules, what breaks them today, and their exceptions."""

from typing import Any

from django.http import HttpResponse

from queueadmin.api.serializers import house_rules as serializers
from queueadmin.api.views.base import View, endpoint
from queueadmin.changes.actions.grant_exception import end_exception, grant_exception
from queueadmin.changes.actions.set_house_rules import import_house_rules, set_house_rules
from queueadmin.changes.house_rules.judging import judge_live
from queueadmin.changes.house_rules.stored import rules_file, rules_number, rules_of
from queueadmin.core.house_rules.judge import Judgement


class _RulesView(View):
    def rules(self) -> dict[str, Any]:
        cluster = self.cluster()
        found = rules_of(cluster)
        return {"number": rules_number(cluster), "rules": found.rules, "exceptions": found.exceptions}


class HouseRules(_RulesView):
    @endpoint(serializers.HouseRulesOut)
    def get(self, name: str) -> dict[str, Any]:
        """Get the cluster's house rules and their exceptions."""
        return self.rules()

    @endpoint(serializers.HouseRulesOut, body=serializers.HouseRulesIn)
    def put(self, name: str) -> dict[str, Any]:
        """Replace the house rules. A rule that keeps its name keeps its exceptions."""
        set_house_rules(self.cluster().pk, self.body["rules"], by=self.user, number=self.body["number"])
        return self.rules()


class Breaches(View):
    @endpoint(serializers.BreachesOut)
    def get(self, name: str) -> Judgement:
        """List where the live config breaks the house rules that are switched on."""
        cluster = self.cluster()
        return judge_live(cluster, rules_of(cluster))


class RulesFile(_RulesView):
    @endpoint()
    def get(self, name: str) -> HttpResponse:
        """Download the house rules and their exceptions, as the file that `check --rules` reads."""
        return rules_file(self.cluster())

    @endpoint(serializers.HouseRulesOut, body=serializers.RulesFileIn)
    def put(self, name: str) -> dict[str, Any]:
        """Replace the house rules and their exceptions with those of a rules file."""
        import_house_rules(self.cluster().pk, self.body["content"].encode(), by=self.user, number=self.body["number"])
        return self.rules()


class Exceptions(_RulesView):
    @endpoint(serializers.HouseRulesOut, body=serializers.ExceptionIn, status=201)
    def post(self, name: str) -> dict[str, Any]:
        """Grant an exception to a house rule. It needs `rule`, `reason` and `expires`."""
        grant_exception(self.cluster().pk, by=self.user, **self.body)
        return self.rules()


class EndException(_RulesView):
    @endpoint(serializers.HouseRulesOut, body=serializers.ExceptionKeyIn)
    def post(self, name: str) -> dict[str, Any]:
        """End the exception that has this rule, queue, partition and change."""
        end_exception(self.cluster().pk, by=self.user, **self.body)
        return self.rules()
