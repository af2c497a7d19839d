"""House rules on the server: how they are stored, and what they say about a change or a drift."""
