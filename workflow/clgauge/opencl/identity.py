"""Tells devices apart, across reboots, enumeration orders and driver upgrades."""

import ctypes
import hashlib
import platform
import uuid
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import pyopencl as cl

_CL_DEVICE_UUID_KHR = 0x106A
_CL_DEVICE_PCI_BUS_INFO_KHR = 0x410F


class Sighting(NamedTuple):
    """One entry in the list of one platform."""

    platform_index: int
    platform: str
    name: str
    is_cpu: bool
    address: str | None  # a UUID or a place on the PCI bus


def device_ids(sightings: Sequence[Sighting], machine: str) -> list[str]:
    """An id for each sighting. A device that is listed twice gets the same id twice."""
    ids = []
    alike: Counter[tuple[int, str]] = Counter()
    for seen in sightings:
        # PoCL renames a CPU from release to release.
        mark = "cpu" if seen.is_cpu else seen.address or seen.name
        alike[seen.platform_index, mark] += 1
        text = "\n".join([machine, seen.platform, mark, str(alike[seen.platform_index, mark])])
        ids.append(hashlib.sha256(text.encode()).hexdigest()[:12])
    return ids


def machine_mark() -> str:
    """Cloned systems share a machine id, and unrelated ones a host name, so this takes both."""
    machine_id = Path("/etc/machine-id")
    return platform.node() + (machine_id.read_text() if machine_id.exists() else "")


def device_uuid(device: cl.Device) -> uuid.UUID | None:
    raw = _query(device, "cl_khr_device_uuid", _CL_DEVICE_UUID_KHR)
    return uuid.UUID(bytes=raw) if raw else None


def device_address(device: cl.Device) -> str | None:
    if unique := device_uuid(device):
        return unique.hex
    if place := _query(device, "cl_khr_pci_bus_info", _CL_DEVICE_PCI_BUS_INFO_KHR):
        return place.hex()
    if "cl_nv_device_attribute_query" in device.extensions:
        return f"{device.pci_bus_id_nv}:{device.pci_slot_id_nv}"
    if "cl_amd_device_attribute_query" in device.extensions and not device.type & cl.device_type.CPU:
        topology = device.topology_amd
        return f"{topology.bus}:{topology.device}.{topology.function}"
    return None


def _query(device: cl.Device, extension: str, parameter: int) -> bytes | None:
    """Sixteen bytes that pyopencl has no query for, from the loader that it is linked to."""
    get_info = getattr(ctypes.CDLL(cl._cl.__file__), "clGetDeviceInfo", None)
    if get_info is None or extension not in device.extensions.split():
        return None
    answer = ctypes.create_string_buffer(16)
    failed = get_info(ctypes.c_void_p(device.int_ptr), parameter, ctypes.c_size_t(16), answer, None)
    return answer.raw if not failed and any(answer.raw) else None
