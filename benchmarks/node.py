"""The peers run on Node. Their packages go into a `node_modules` beside them, which git ignores."""

import shutil
import subprocess
from pathlib import Path

from benchmarks.rows import require

OLDEST_NODE = 22


def install(folder: Path) -> None:
    require(shutil.which("node") and shutil.which("npm"), f"The peers need Node {OLDEST_NODE} and npm on PATH.")
    version = subprocess.check_output(["node", "--print", "process.versions.node"], text=True).strip()
    major = int(version.partition(".")[0])
    require(major >= OLDEST_NODE, f"The peers need Node {OLDEST_NODE}, and the first on PATH is {version}.")

    done = folder / "node_modules" / ".installed"
    if done.exists() and done.stat().st_mtime >= (folder / "package.json").stat().st_mtime:
        return
    options = ["--no-package-lock", "--no-audit", "--no-fund", "--silent"]
    subprocess.run(["npm", "install", *options], cwd=folder, check=True)
    done.touch()
