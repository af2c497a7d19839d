"""The ways of sending. Each is its table in notifications.toml, with a `send`."""
