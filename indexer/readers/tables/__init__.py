"""Tables in any file format or database, as rows of text."""
