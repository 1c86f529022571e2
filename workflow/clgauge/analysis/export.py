"""Writes the summary and the findings for other programs to read."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from clgauge.analysis.findings import findings
from clgauge.analysis.fleet import slow_twins
from clgauge.analysis.runs import Run

# Rows written at a time, which bounds the memory that a large summary needs.
_BATCH = 20_000
# A spreadsheet takes a cell that starts with one of these for a formula.
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def write_summary(summary: pd.DataFrame, parquet_path: Path, csv_path: Path) -> None:
    parquet_path.parent.mkdir(parents=True, exist_ok=True)
    inferred = pa.Schema.from_pandas(summary.head(0), preserve_index=False)
    schema = pa.schema(
        field.with_type(pa.string()) if field.type == pa.null() else field for field in inferred
    )
    with pq.ParquetWriter(parquet_path, schema, compression="zstd") as writer:
        for batch in _batches(summary):
            writer.write_table(pa.Table.from_pandas(batch, schema, preserve_index=False))
    write_csv(summary, csv_path)


def write_csv(frame: pd.DataFrame, path: Path) -> None:
    """Text stays text in a spreadsheet. The device's facts, kilobytes a row, are left to the Parquet file."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", encoding="utf-8", newline="") as file:
        for index, batch in enumerate(_batches(frame.drop(columns="device_facts", errors="ignore"))):
            guarded = {
                str(name): column.map(_as_text) for name, column in batch.items() if column.dtype.kind == "O"
            }
            batch.assign(**guarded).to_csv(file, header=index == 0, index=False, lineterminator="\r\n")


def write_findings(runs: Sequence[Run], path: Path) -> None:
    found = [(run, finding) for run in runs for finding in findings(run)]
    found += [(twin.run, twin.finding) for twin in slow_twins(runs)]
    entries = [
        {
            "device": run.device.name,
            "device_id": run.device.id,
            "driver": run.device.driver,
            "label": run.label,
            "benchmark": finding.benchmark,
            "answer": finding.answer,
            "figures": finding.figures,
        }
        for run, finding in found
    ]
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(
        json.dumps(entries, indent=2, ensure_ascii=False, allow_nan=False) + "\n", encoding="utf-8"
    )


def _batches(frame: pd.DataFrame) -> Iterator[pd.DataFrame]:
    for start in range(0, len(frame) or 1, _BATCH):
        yield frame.iloc[start : start + _BATCH]


def _as_text(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(_FORMULA_STARTS) else cell
