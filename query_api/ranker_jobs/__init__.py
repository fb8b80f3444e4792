"""Training and evaluation of the ranker on a workspace's notes and codes."""
