"""One patient at a time: finding them, reading their notes, and choosing what to ask."""
