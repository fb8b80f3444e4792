"""Files as people save them, streamed as records."""
