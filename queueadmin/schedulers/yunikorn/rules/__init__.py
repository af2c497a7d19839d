"""What YuniKorn refuses, and what it accepts to someone's harm. A rule is a function that yields findings."""
