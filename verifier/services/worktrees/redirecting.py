"""Points commands at a worktree. Left alone, they may import or test the original checkout."""

import json
import os
import re
import shutil
import subprocess
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from verifier.services.worktrees.repository import GIT_LOCATIONS

# An editable install is a folder on sys.path, or a package in a finder of setuptools.
_PRINT_IMPORT_FOLDERS = """
import json, os, sys
finders = [m for name, m in list(sys.modules.items()) if name.startswith("__editable__")]
packages = [path for finder in finders for path in getattr(finder, "MAPPING", {}).values()]
print(json.dumps(sys.path + [os.path.dirname(path) for path in packages]))
"""
_PROBE_SECONDS = 20


def editable_folders(root: Path, environment: Mapping[str, str]) -> list[Path]:
    """The folders of the checkout, relative to it, from which its Pythons import."""
    path = environment.get("PATH")
    pythons = [shutil.which(name, path=path) for name in ("python", "python3")]
    pythons += (shutil.which(root / venv / "bin" / "python") for venv in (".venv", "venv"))
    folders: list[Path] = []
    for python in dict.fromkeys(filter(None, pythons)):
        with suppress(OSError, ValueError, subprocess.SubprocessError):
            printed = subprocess.check_output(
                [python, "-I", "-c", _PRINT_IMPORT_FOLDERS],
                env=environment,
                stdin=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                timeout=_PROBE_SECONDS,
            )
            folders += (Path(entry).resolve() for entry in json.loads(printed))
    inside = (f for f in folders if f.is_relative_to(root) and "site-packages" not in f.parts)
    return list(dict.fromkeys(folder.relative_to(root) for folder in inside))


@dataclass(frozen=True)
class Redirect:
    root: Path
    worktree: Path
    editable: list[Path]

    def text(self, text: str) -> str:
        """Replaces each path into the checkout, unless it names a file that only that one has."""

        def moved(path: re.Match[str]) -> str:
            there = f"{self.worktree}{path[1] or ''}"
            return path[0] if os.path.lexists(path[0]) and not os.path.lexists(there) else there

        return re.sub(rf"(?<![\w./-]){self._root}(/[^\s:;'\"`)]*)?(?![\w-]|\.\w)", moved, text)

    def environment(self, given: Mapping[str, str], folder: Path) -> dict[str, str]:
        moved = {
            name: self.text(value) if name.endswith("PATH") or name == "VIRTUAL_ENV" else value
            for name, value in given.items()
            if name not in GIT_LOCATIONS
        }
        # The worktree's programs come first even before they exist, since a setup may make them.
        programs = given.get("PATH", os.defpath).split(os.pathsep)
        own = [re.sub(rf"^{self._root}(?=/|$)", lambda _: str(self.worktree), p) for p in programs]
        moved["PATH"] = os.pathsep.join(dict.fromkeys(own + programs))
        if imports := [str(self.worktree / source) for source in self.editable]:
            moved["PYTHONPATH"] = os.pathsep.join(filter(None, [moved.get("PYTHONPATH"), *imports]))
        return moved | {"PWD": str(folder)}

    @property
    def _root(self) -> str:
        return re.escape(str(self.root))
