"""What ran on YuniKorn, and why it waited."""
