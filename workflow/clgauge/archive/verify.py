"""Checks every file of an archive. It changes nothing."""

from dataclasses import dataclass, field
from pathlib import Path

from clgauge.archive.store import UnreadableFile, archive_files, open_file


@dataclass
class Verdict:
    sound: dict[str, Path] = field(default_factory=dict)  # by checksum, so that copies count once
    rows: int = 0
    problems: list[UnreadableFile] = field(default_factory=list)


def verify(archive: Path) -> Verdict:
    verdict = Verdict()
    parquet_files = archive_files(archive)
    for path in parquet_files:
        try:
            checksum, file = open_file(path)
        except UnreadableFile as problem:
            verdict.problems.append(problem)
            continue
        if checksum not in verdict.sound:
            verdict.sound[checksum] = path
            verdict.rows += file.metadata.num_rows
    # Hidden files are a file manager's notes, or the remains of a write that was killed.
    others = {path for path in archive.rglob("[!.]*") if path.is_file()}.difference(parquet_files)
    for path in sorted(others):
        verdict.problems.append(UnreadableFile(path, "is foreign (not Parquet). Move it out of the archive."))
    return verdict
