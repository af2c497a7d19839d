"""The charts and heat maps of the Usage pages."""
