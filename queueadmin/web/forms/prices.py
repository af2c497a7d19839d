"""The form for a cluster's prices."""

from django.http import QueryDict

from queueadmin.web.forms.base import Form, Text

PRICE_FIELD = "price:"


class PricesForm(Form):
    """It has a price for each resource that was sent."""

    currency = Text(required=False)

    def __init__(self, data: QueryDict) -> None:
        super().__init__(data)
        self.priced = [key for key in data if key.startswith(PRICE_FIELD)]
        self.fields.update({key: Text(label="Price", required=False) for key in self.priced})

    def prices(self) -> tuple[str, dict[str, str]]:
        """The currency, and the price of each resource as it was typed. Raises InvalidForm."""
        sent = self.parsed()
        return sent["currency"], {key.removeprefix(PRICE_FIELD): sent[key] for key in self.priced}
