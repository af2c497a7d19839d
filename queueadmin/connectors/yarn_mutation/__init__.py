"""A ResourceManager that keeps its queues in a store of its own, changed through its REST API."""
