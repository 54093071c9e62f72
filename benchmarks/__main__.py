"""`python -m benchmarks [NAME ...]` prints the tables of docs/benchmarks.md."""

import subprocess
import sys
from pathlib import Path

FOLDER = Path(__file__).parent
ALL = sorted(path.stem for path in FOLDER.glob("[a-z]*.py") if "\ndef main(" in path.read_text(encoding="utf-8"))

if unknown := set(sys.argv[1:]) - set(ALL):
    sys.exit(f"There is no benchmark {', '.join(unknown)}. Choose from: {', '.join(ALL)}.")
for name in sys.argv[1:] or ALL:
    # Each in a process of its own, so that none inherits another's threads or memory.
    subprocess.run([sys.executable, "-c", f"from benchmarks.{name} import main; main()"], cwd=FOLDER.parent, check=True)
