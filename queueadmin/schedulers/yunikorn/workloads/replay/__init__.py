"""A model of the scheduler that runs recorded jobs again. docs/reference/replay-yunikorn.md says what it has."""
