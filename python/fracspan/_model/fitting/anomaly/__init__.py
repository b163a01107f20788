"""Fits the multiscale anomaly detector, on features that C++ computes."""
