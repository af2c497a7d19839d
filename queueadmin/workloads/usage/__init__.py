"""What the Usage pages and their API show, worked out from the hourly figures."""
