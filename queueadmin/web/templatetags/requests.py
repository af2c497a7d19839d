"""How pages show requests."""

from django import template

from queueadmin.requests.models import Stage
from queueadmin.requests.progress import start_of

register = template.Library()

TONES = {
    **dict.fromkeys((Stage.APPROVED, Stage.SCHEDULED, Stage.IN_EFFECT, Stage.DONE), "good"),
    **dict.fromkeys((Stage.WITH_OPERATOR, Stage.IN_REVIEW, Stage.STARTING), "warn"),
    **dict.fromkeys((Stage.DECLINED, Stage.EXPIRED), "bad"),
}

register.filter("start_of", start_of)


@register.filter
def stage_tone(stage: Stage) -> str:
    return TONES.get(stage, "soft")
