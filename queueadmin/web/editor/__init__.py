"""What the queue editor shows, worked out for its templates."""
