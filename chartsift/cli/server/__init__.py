"""Commands for the server, its users and its audit trail."""
