import argparse
import sys
import traceback
from importlib import import_module
from pathlib import Path

from benchmarks.harness import DEFAULT_DATA, Bench

NAMES = (
    "indexing",
    "reading",
    "searching",
    "timelines",
    "ranking",
    "languages",
    "stories",
    "live",
    "interests",
    "interfaces",
    "web",
    "elastic",
    "scaling",
    "shapes",
    "million",
    "load",
)


def main() -> None:
    parser = argparse.ArgumentParser(description="Run benchmarks on an otherwise idle machine.")
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"of {', '.join(NAMES)}")
    parser.add_argument("--data", type=Path, default=DEFAULT_DATA, help="the evaluation data")
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - set(NAMES):
        parser.error(f"no such benchmark: {', '.join(unknown)}")
    with Bench(arguments.data.resolve()) as bench:
        bench.warm_up()
        for name in arguments.names or NAMES:
            print(f"\n## {name}", flush=True)
            try:
                import_module(f"benchmarks.{name}").measure(bench)
            except Exception:  # the others take too long to lose
                traceback.print_exc()
                bench.missed.append(f"all of {name}")
    sys.exit(f"missed: {'; '.join(bench.missed)}" if bench.missed else 0)


if __name__ == "__main__":
    main()
