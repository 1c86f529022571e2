"""What a benchmark is written against. Plain data: nothing here needs a driver."""
