"""YAML as Go reads it, with the place of every node, so that an edit is a splice. Knows nothing of queues."""
