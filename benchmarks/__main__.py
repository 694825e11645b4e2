"""Runs the named benchmarks, or all, one after another."""

import subprocess
import sys
from pathlib import Path

scripts = sorted(Path(__file__).parent.glob("[!_]*.py"))
for name in sys.argv[1:] or [script.stem for script in scripts if "__main__" in script.read_text()]:
    print(f"\n{name}\n", flush=True)
    subprocess.run([sys.executable, "-m", f"benchmarks.{name}"], check=True)
