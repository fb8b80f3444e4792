"""From files of notes to a searchable store."""
