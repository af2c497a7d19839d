"""What happened to jobs after a change went live, beside what was predicted."""
