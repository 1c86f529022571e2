"""Compares two sets of runs point by point, and saves what reproduces a regression."""
