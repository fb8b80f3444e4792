"""Errors meant for users. They live in the lowest layer that has code, so that every layer can raise them."""


class ChartsiftError(Exception):
    """Something the user can put right. The message says what and how, and never quotes a note."""
