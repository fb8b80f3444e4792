"""Other ways of writing what was typed."""
