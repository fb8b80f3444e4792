"""Work that researchers keep: patient lists, saved queries and their reviews."""
