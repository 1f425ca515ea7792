"""run.py BUILD [NAME...] runs the named suites in suites/, or all. Exits 1 if a target is missed."""

import importlib
import sys
from pathlib import Path

from harness import Bench


def main() -> int:
    bench = Bench(Path(sys.argv[1]).resolve())
    every = sorted(path.stem for path in (Path(__file__).parent / "suites").glob("*.py"))
    for name in sys.argv[2:] or every:
        suite = importlib.import_module(f"suites.{name}")
        print(f"{name}: {suite.__doc__}", flush=True)
        suite.run(bench)
    print(f"{len(bench.missed)} targets missed")
    return 1 if bench.missed else 0


if __name__ == "__main__":
    sys.exit(main())
