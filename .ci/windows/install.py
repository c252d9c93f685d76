"""Installs Windows Python and the project's dependencies into a folder, for Wine to run."""

import asyncio
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import rattler

PYTHON = "3.12"
# Wine's own C runtime lacks functions that numpy calls.
CONDA_PACKAGES = [f"python {PYTHON}.*", "ucrt", "vc14_runtime"]
# Later releases of Qt need icuuc.dll, which Wine lacks. pip judges markers by the system that it
# runs on, so it would leave out colorama.
WHEELS = ["PySide6-Essentials==6.8.3", "colorama"]
LINTERS = ("ruff", "mypy", "import-linter", "types-")


async def install_python(folder: Path) -> None:
    records = await rattler.solve(["conda-forge"], CONDA_PACKAGES, platforms=["win-64", "noarch"])
    await rattler.install(records, folder, platform=rattler.Subdir("win-64"), show_progress=False)


def install_wheels(folder: Path) -> None:
    project = tomllib.loads(Path("pyproject.toml").read_text("utf-8"))["project"]
    wanted = [*project["dependencies"], *project["optional-dependencies"]["dev"], *WHEELS]
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-compile", f"--target={folder}"]
    windows = ["--platform=win_amd64", f"--python-version={PYTHON}", "--only-binary=:all:"]
    subprocess.run([*pip, *windows, *(w for w in wanted if not w.startswith(LINTERS))], check=True)


if __name__ == "__main__":
    python = Path(sys.argv[1])
    shutil.rmtree(python, ignore_errors=True)
    asyncio.run(install_python(python))
    install_wheels(python / "Lib" / "site-packages")
