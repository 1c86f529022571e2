"""The command `clgauge`: a module for each subcommand, with its heavy imports inside the function."""
