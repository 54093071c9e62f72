"""`python -m benchmarks [NAME ...]` prints the tables of docs/benchmarks.md."""

import subprocess
import sys
from pathlib import Path

FOLDER = Path(__file__).parent
MODULES = {
    path.stem: f"benchmarks.{path.parent.name}.{path.stem}"
    for path in sorted(FOLDER.glob("*/*.py"))
    if "\ndef main(" in path.read_text(encoding="utf-8")
}

if unknown := set(sys.argv[1:]) - set(MODULES):
    sys.exit(f"There is no benchmark {', '.join(unknown)}. Choose from: {', '.join(MODULES)}.")
for name in sys.argv[1:] or MODULES:
    # Each in a process of its own, so that none inherits another's threads or memory.
    subprocess.run([sys.executable, "-c", f"from {MODULES[name]} import main; main()"], cwd=FOLDER.parent, check=True)
