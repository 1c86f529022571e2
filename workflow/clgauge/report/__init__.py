"""One document model, its figures, and an HTML and a PDF renderer."""
