"""Fits the parameters of a model. `fit.fit_model` is the entry point."""
