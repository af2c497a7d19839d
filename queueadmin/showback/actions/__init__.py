"""What a person can do with prices and recordings."""
