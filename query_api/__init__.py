"""Query language, cohorts, per-patient evidence and the HTTP API."""
