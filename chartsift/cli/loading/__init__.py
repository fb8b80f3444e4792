"""Commands that load an index and keep it up."""
