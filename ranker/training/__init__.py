"""Training. Everything here needs torch, from the `train` extra."""
