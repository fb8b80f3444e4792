"""Keeping an index right over time: the run log, erasure, nightly runs, checks and backups."""
