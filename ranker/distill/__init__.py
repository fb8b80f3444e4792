"""Rebuilds the shipped ranker from public data. It needs the `train` extra."""
