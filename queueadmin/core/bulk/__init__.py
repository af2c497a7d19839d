"""Edits of many queues in one step. Each can say what it would do, and costs a few parses however many it edits."""
