"""What only NVIDIA's driver can run: inline PTX, its compiler's messages, and NVML."""

import subprocess
import sys
from pathlib import Path

import pytest

from measuring import Bench, edited, nvidia


@pytest.mark.parametrize(("instruction", "capability"), [("mma", 8), ("wgmma", 9)])
def test_a_matrix_product_is_checked(instruction, capability, tmp_path):
    device, point = nvidia(capability), {"instruction": instruction, "groups_a_unit": 2}
    assert Bench("matrix", device).measure(**point).status == "ok"
    swapped = edited("matrix", tmp_path, "QUAD_LANE * 2 + i % 2]", "QUAD_LANE * 2 + 1 - i % 2]")
    assert Bench(swapped, device).measure(**point).status == "wrong_result"


@pytest.mark.parametrize(("op", "dtype", "width"), [("add", "half", 4), ("sad", "int", 1)])
def test_a_step_in_ptx_is_checked(op, dtype, width, tmp_path):
    device, point = nvidia(6.1), {"op": op, "dtype": dtype, "width": width}
    row = Bench("arithmetic", device).measure(**point)
    assert (row.status, '"ptx"' in row.knobs) == ("ok", True)
    wrong = edited("arithmetic", tmp_path, "step_in_ptx(x, z, p, q)", "step_in_ptx(x, z, x, q)")
    assert Bench(wrong, device).measure(**point).status == "wrong_result"


def test_a_build_error_names_the_file_and_line(tmp_path):
    row = Bench(edited("launch", tmp_path, "+= 1", "+= "), nvidia(3)).measure()
    assert row.status == "build_failed"
    assert "launch.cl:4" in row.reason


def test_a_card_that_another_process_works_is_flagged_busy():
    device = nvidia(3)
    alone = Bench("atomics", device).measure()
    assert alone.clock_mhz > 0 and alone.power_w > 0 and "busy" not in alone.flags
    rival = (
        "from measuring import Bench, nvidia\n"
        "bench = Bench('atomics', nvidia(3))\n"
        "bench.harness._session.card = None\n"
        "for turn in range(5000): print(bench.measure().status, flush=True)"
    )
    tests = Path(__file__).parents[1]
    with subprocess.Popen([sys.executable, "-c", rival], cwd=tests, stdout=subprocess.PIPE) as other:
        try:
            other.stdout.readline()
            assert "busy" in Bench("atomics", device).measure().flags
        finally:
            other.kill()
