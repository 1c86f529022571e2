"""The site's folder. It remembers what it wrote, so that stale pages go and a user's own files stay."""

import hashlib
from pathlib import Path

_MANIFEST = ".clgauge-files"


class SiteFolder:
    def __init__(self, root: Path) -> None:
        self._root = root
        self._written: set[str] = set()

    def claim(self, name: str) -> Path:
        """The path at which to write one of the site's files."""
        path = self._root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        self._written.add(name)
        return path

    def write(self, name: str, text: str) -> None:
        self.claim(name).write_text(text, "utf-8")

    def remove_stale_files(self) -> None:
        """Remove what an earlier report wrote and this one did not, unless someone has edited it since."""
        manifest = self._root / _MANIFEST
        earlier = set(manifest.read_text("utf-8", "replace").splitlines()) if manifest.exists() else set()
        candidates = {entry.partition("  ")[2] for entry in earlier} - self._written
        for path in list(self._root.rglob("*")):
            name = path.relative_to(self._root).as_posix()
            if name in candidates and path.is_file() and self._entry(name) in earlier:
                path.unlink()
        manifest.write_text("".join(f"{self._entry(name)}\n" for name in sorted(self._written)), "utf-8")

    def _entry(self, name: str) -> str:
        with (self._root / name).open("rb") as file:
            return f"{hashlib.file_digest(file, 'sha256').hexdigest()}  {name}"
