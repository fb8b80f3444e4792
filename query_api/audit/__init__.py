"""Who asked what, when, and about which patients."""
