"""Training the learned registration methods on pairs that are made up as it goes."""
