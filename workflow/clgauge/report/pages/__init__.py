"""Builds the pages of the document from runs and their analysis."""
