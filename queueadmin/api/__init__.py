"""The REST API: parse, call an action or a pure function, render."""
