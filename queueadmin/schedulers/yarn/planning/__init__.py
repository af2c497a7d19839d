"""The steps from one config to another, and back from a refusal."""
