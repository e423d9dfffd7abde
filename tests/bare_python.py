"""A Python that has some requirements and nothing else, made without downloading or compiling."""

import sysconfig
import venv
from importlib import metadata
from pathlib import Path

from packaging.requirements import Requirement


def bare_python(folder, requirements):
    """Link what the requirements need from this environment into a new one. Gives its Python."""
    venv.create(folder, symlinks=True)
    packages = Path(sysconfig.get_path("purelib", "venv", {"base": folder, "platbase": folder}))
    pending, seen = [Requirement(line) for line in requirements], set()
    while pending:
        wanted = pending.pop()
        if (key := (wanted.name, frozenset(wanted.extras))) in seen:
            continue
        seen.add(key)
        found = metadata.distribution(wanted.name)
        assert wanted.specifier.contains(found.version, prereleases=True), wanted
        for top in {file.parts[0] for file in found.files} - {"..", "__pycache__"}:
            if not (packages / top).exists():
                (packages / top).symlink_to(found.locate_file(top))
        for needed in map(Requirement, found.requires or []):
            extras = ["", *wanted.extras]
            if not needed.marker or any(needed.marker.evaluate({"extra": each}) for each in extras):
                pending.append(needed)
    return folder / "bin" / "python"


def requirement_lines(path):
    lines = path.read_text("utf-8").splitlines()
    return [line for line in lines if line and not line.startswith(("#", "-"))]
