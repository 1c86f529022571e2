from dataclasses import replace

import pytest

from constructed import CPU, H100, UNKNOWN_GPU, full_run, imported_row
from reports import build, only

TONGA = replace(UNKNOWN_GPU, id="tonga", name="Tonga", vendor="AMD", compute_units=32, clock_mhz=1040)


@pytest.fixture(scope="session")
def site(tmp_path_factory):
    """Both formats of a report that has every kind of page."""
    peaks = {"float": 4000, "int": 800}
    return build(
        tmp_path_factory.mktemp("site"),
        only(full_run(replace(H100, driver="570.1"), label="old", speed=0.9), "arithmetic", "bandwidth"),
        full_run(day=7),
        only(full_run(CPU, speed=0.01), "bandwidth", "blur"),
        [
            imported_row("arithmetic", {"op": "mad", "dtype": dtype, "width": 1}, value, device=TONGA)
            for dtype, value in peaks.items()
        ],
        shipped=[only(full_run(UNKNOWN_GPU, speed=0.5), "arithmetic", "bandwidth")],
        formats=("html", "pdf"),
        title="Our cards",
        author="The lab",
    )
