"""The archive's format. A change to it needs a new version and a tested migration."""

import pyarrow as pa

FORMAT_VERSION = 1

SCHEMA = pa.schema(
    {
        "key": pa.string(),
        "time": pa.timestamp("us", tz="UTC"),
        "label": pa.string(),
        "round": pa.int32(),
        "device_id": pa.string(),
        "device": pa.string(),
        "driver": pa.string(),
        "device_facts": pa.string(),
        "benchmark": pa.string(),
        "version": pa.int32(),
        "source_hash": pa.string(),
        "params": pa.string(),
        "pinned": pa.string(),
        "knobs": pa.string(),
        "status": pa.string(),
        "reason": pa.string(),
        "unit": pa.string(),
        "work": pa.float64(),
        "event_ns": pa.list_(pa.int64()),
        "host_ns": pa.list_(pa.int64()),
        "reported": pa.float64(),
        "flags": pa.list_(pa.string()),
        "details": pa.string(),
        "clock_mhz": pa.float64(),
        "power_w": pa.float64(),
        "temperature_c": pa.float64(),
        "build_options": pa.string(),
        "source": pa.string(),
        "tool": pa.string(),
        "tool_version": pa.string(),
    }
)
