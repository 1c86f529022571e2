"""What to measure: settings, suites, and the jobs that follow from them."""
