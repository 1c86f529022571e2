"""What the Snakemake process does around its jobs: find devices, plan, and close the run."""
