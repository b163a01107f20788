"""Finds recordings among named arrays, for the NumPy, MATLAB, HDF5 and TDMS readers."""
