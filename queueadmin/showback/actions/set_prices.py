import re
from collections.abc import Mapping
from decimal import Decimal

from queueadmin.accounts.models import User
from queueadmin.actions import action
from queueadmin.audit.details import PolicyValue
from queueadmin.audit.models import Act
from queueadmin.audit.record import record
from queueadmin.clusters.models import Role
from queueadmin.clusters.permissions import lock_cluster, require_role
from queueadmin.refusals import Invalid
from queueadmin.showback.models import Prices
from queueadmin.showback.prices import PriceList, prices_of, unit_of

MAX_RESOURCES = 50
MAX_CURRENCY = 16
_PRICE = re.compile(r"[0-9]{1,9}(\.[0-9]{1,8})?|\.[0-9]{1,8}")
_RESOURCE = re.compile(r"[\w./-]{1,256}", re.ASCII)


@action
def set_prices(cluster_id: int, currency: str, per_hour: Mapping[str, str], *, by: User) -> PriceList | None:
    """Replace all prices. An empty one is left out, and with none the cluster has no prices."""
    cluster = lock_cluster(cluster_id)
    require_role(by, Role.ADMIN, cluster)
    old, new = prices_of(cluster), _checked(currency.strip(), per_hour)
    if new == old:
        return old
    if new:
        Prices.objects.update_or_create(cluster=cluster, defaults={"currency": new.currency, "per_hour": new.per_hour})
    else:
        Prices.objects.filter(cluster=cluster).delete()
    changed: dict[str, dict[str, PolicyValue]] = {"prices": {"old": _in_words(old), "new": _in_words(new)}}
    record(Act.PRICES_SET, _in_words(new), by=by, cluster=cluster, changed=changed)
    return new


def _checked(currency: str, per_hour: Mapping[str, str]) -> PriceList | None:
    given = {name: price.strip() for name, price in per_hour.items() if price.strip()}
    if not given:
        return None
    if len(given) > MAX_RESOURCES:
        raise Invalid(f"At most {MAX_RESOURCES} resources can have a price.")
    for name, price in given.items():
        if not _RESOURCE.fullmatch(name):
            raise Invalid(f"“{name[:80]}” is not the name of a resource. Examples: memory, vcore, nvidia.com/gpu.")
        if not _PRICE.fullmatch(price):
            raise Invalid(
                f"“{price[:40]}” is not a price for {name}. Write a number such as 0.004, with a point and no comma. "
                "It may have 9 digits before the point, and 8 after it."
            )
    if not (0 < len(currency) <= MAX_CURRENCY and currency.isprintable()):
        raise Invalid(f"Give a currency of up to {MAX_CURRENCY} characters, such as EUR.")
    return PriceList(currency, {name: f"{Decimal(price):f}" for name, price in given.items()})


def _in_words(prices: PriceList | None) -> str:
    if prices is None:
        return "No prices"
    return ", ".join(f"{price} {prices.currency} per {unit_of(name)}" for name, price in prices.per_hour.items())
