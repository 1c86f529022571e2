"""A kernel file and the files that it includes."""

import re
from pathlib import Path

from clgauge.errors import UserError
from clgauge.resources import shipped

_INCLUDE = re.compile(r'^[ \t]*#[ \t]*include[ \t]+"([^"]+)".*$', re.MULTILINE)


def read_with_includes(kernel: Path) -> dict[str, str]:
    """The text of each file by the name that includes it, the kernel's first."""
    texts = {kernel.name: kernel.read_text("utf-8-sig", errors="replace")}
    unread = [kernel.name]
    while unread:
        including = unread.pop()
        for name in _INCLUDE.findall(texts[including]):
            if name in texts:
                continue
            places = [kernel.parent / name, shipped("kernels", name)]
            found = next((place for place in places if place.is_file()), None)
            if found is None:
                raise UserError(f"{kernel}: '{name}', which {including} includes, is not in {kernel.parent}.")
            texts[name] = found.read_text("utf-8-sig", errors="replace")
            unread.append(name)
    return texts


def flatten(texts: dict[str, str], name: str, within: tuple[str, ...] = ()) -> str:
    """One text whose #line marks keep the compiler's messages at the right file and line.

    An include path would put the user's folders into the archive, and drivers' caches miss edited headers.
    """

    def paste(include: re.Match[str]) -> str:
        next_line = include.string.count("\n", 0, include.end()) + 2
        circular = include[1] in (*within, name)
        body = "" if circular else flatten(texts, include[1], (*within, name))
        return f'{body}\n#line {next_line} "{name}"'

    return f'#line 1 "{name}"\n{_INCLUDE.sub(paste, texts[name])}'


def with_true_places(log: str, flattened: str) -> str:
    """NVIDIA's compiler ignores #line, and names lines of the flattened text as `<kernel>:N`."""

    def place(named: re.Match[str]) -> str:
        for distance, line in enumerate(reversed(flattened.splitlines()[: int(named[1]) - 1])):
            if mark := re.fullmatch(r'#line (\d+) "(.*)"', line):
                return f"{mark[2]}:{int(mark[1]) + distance}"
        return named[0]

    return re.sub(r"<kernel>:(\d+)", place, log)
