"""Tagging each word as negated, uncertain, historical, hypothetical or someone else's."""
