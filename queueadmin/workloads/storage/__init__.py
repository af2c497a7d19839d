"""How recordings are kept in rows."""
