"""Earlier releases, taken from the repository's history and run with today's dependencies."""

import io
import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
RELEASES = {"0.2.0": "884923a"}


class Release:
    def __init__(self, version, folder):
        archive = subprocess.run(
            ["git", "archive", "--format=zip", RELEASES[version]], cwd=ROOT, capture_output=True, check=False
        )
        if archive.returncode:
            pytest.skip(f"This clone lacks the commit of {version}. Run: git fetch --unshallow")
        zipfile.ZipFile(io.BytesIO(archive.stdout)).extractall(folder)
        self.folder = folder
        assert self.run("--version").split()[-1] == version

    def python(self, *arguments, exit_code=0):
        paths = os.pathsep.join(map(str, (self.folder, self.folder / "resources")))
        result = subprocess.run(
            [sys.executable, *map(str, arguments)],
            env=os.environ | {"PYTHONPATH": paths},
            cwd=self.folder,
            capture_output=True,
            text=True,
            check=False,
        )
        assert result.returncode == exit_code, result.stdout + result.stderr
        return result.stdout

    def run(self, *arguments, exit_code=0):
        return self.python("-m", "hexdlt_cli", *arguments, exit_code=exit_code)
