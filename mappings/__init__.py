"""Index definitions as data: the OpenSearch mapping and the SQLite schema."""
