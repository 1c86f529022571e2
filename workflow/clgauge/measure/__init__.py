"""Measures points in a process of their own, and supervises that process."""
