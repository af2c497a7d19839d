"""What running the server takes: migrating, health, metrics and logs."""
