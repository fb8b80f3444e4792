"""The cohort query language: text in, a tree of criteria out."""
