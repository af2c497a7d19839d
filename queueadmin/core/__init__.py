"""What all schedulers share: documents, findings, plans, diff and merge. Knows no scheduler."""
