"""What people say of the tagger's and the rankers' answers: context labels, and annotation rounds."""
