"""Labels, groups, folds and scores for `train` and `classify`."""
