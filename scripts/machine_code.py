"""Counts the machine instructions of arithmetic points that an archive holds for an NVIDIA card.

Run it beside that card, with the CUDA toolkit's ptxas and cuobjdump on the PATH. The driver's own assembler
can be of another version than the toolkit's.

python scripts/machine_code.py results/published/h200 min_max add mul24
"""

import argparse
import json
import re
import subprocess
import tempfile
from collections import Counter
from pathlib import Path

import pandas as pd
import pyopencl as cl

from clgauge.interface.sources import flatten

parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
parser.add_argument("archive", type=Path)
parser.add_argument("ops", nargs="+")
parser.add_argument("--dtype", default="int")
arguments = parser.parse_args()

devices = [device for platform in cl.get_platforms() for device in platform.get_devices()]
card = next((device for device in devices if "cl_nv_device_attribute_query" in device.extensions), None)
if card is None:
    parser.error("there is no card with NVIDIA's driver here.")
target = f"-arch=sm_{card.compute_capability_major_nv}{card.compute_capability_minor_nv}"

rows = pd.concat(map(pd.read_parquet, sorted(arguments.archive.rglob("*.parquet"))))
for row in rows[(rows.benchmark == "arithmetic") & (rows.status == "ok")].itertuples():
    params = json.loads(row.params)
    if params["op"] not in arguments.ops or (params["dtype"], params["width"]) != (arguments.dtype, 1):
        continue
    program = cl.Program(cl.Context([card]), flatten(json.loads(row.source), "arithmetic.cl"))
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "a.ptx").write_bytes(program.build(row.build_options).binaries[0].rstrip(b"\0"))
        subprocess.run(["ptxas", target, "a.ptx", "-o", "a.cubin"], cwd=folder, check=True)
        listing = subprocess.check_output(["cuobjdump", "-sass", "a.cubin"], cwd=folder, text=True)
    counts = Counter(re.findall(r"/\*[0-9a-f]{4,}\*/\s+(?:@\S+ )?([A-Z][\w.]*)", listing))
    print(f"{params['op']}: {', '.join(f'{count} {name}' for name, count in counts.most_common(5))}")
