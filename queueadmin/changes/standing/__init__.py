"""What standing changes need from reviews, and what their runs mean for other changes."""
