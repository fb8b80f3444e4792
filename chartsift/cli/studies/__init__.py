"""Commands for saved queries, lists, reviews and exports."""
