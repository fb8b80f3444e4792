"""Which patients satisfy a query, and why."""
