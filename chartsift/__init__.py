"""Context-aware search over clinical notes."""
