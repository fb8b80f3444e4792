"""Sentence encoders and the query-conditioned attention model. Takes plain data and knows no store."""
