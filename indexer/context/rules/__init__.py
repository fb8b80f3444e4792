"""Context by rule: from an earlier sentence, a heading or a table's header, and where the network is known to err."""
