"""SQLite and OpenSearch behind one contract."""
