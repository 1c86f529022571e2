"""The Parquet archive: its rows, and reading, adding to and checking its files."""
