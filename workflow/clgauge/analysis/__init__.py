"""Figures, findings and comparisons: pure functions of the archive and the vendor tables."""
