"""Which of YuniKorn's limits keeps each application waiting."""
