"""What teams ask for, and the changes that are made from it."""
