"""Following each application from poll to poll, and keeping it in little space."""
