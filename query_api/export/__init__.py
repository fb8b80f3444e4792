"""A cohort as a table, streamed and complete."""
