"""Times `snakemake -n` on a suite of 100,000 points. The target is under 10 s.

./run python scripts/time_planning.py
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

SIZES = [f"{16 + step} KiB" for step in range(25_000)]
GRID = f"{{op: [read, write, copy, triad], pattern: [linear], working_set: {SIZES}}}"

with tempfile.TemporaryDirectory() as folder:
    Path(folder, "suite.yaml").write_text(f"benchmarks:\n  bandwidth: {GRID}\n")
    command = [sys.executable, "-m", "clgauge", "run", "--suite", "suite.yaml", "-n"]
    began = time.perf_counter()
    outcome = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True)
    elapsed = time.perf_counter() - began

print(next(line for line in outcome.stderr.splitlines() if line.startswith("To measure")))
print(f"Planned in {elapsed:.1f} s, with Snakemake's start and the discovery of devices.")
