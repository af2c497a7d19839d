"""The pages: parse, call an action or a pure function, render."""
