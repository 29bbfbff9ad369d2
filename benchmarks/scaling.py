"""Ten times the pages may cost twelve times the time."""

from benchmarks.harness import STORES, Bench, command

STEPS = {"reindex": ["reindex"], "backup": ["backup", "saved.gz"], "export": ["export", "pages"]}


def measure(bench: Bench) -> None:
    for store in STORES:
        small, large = (
            loaded.costs | {name: command(loaded.folder, *step) for name, step in STEPS.items()}
            for loaded in (bench.loaded(store, size) for size in ("tenth", "year"))
        )
        for name in small:
            print(f"{store} {name}: {small[name]} -> {large[name]}")
            bench.target(
                f"{store} {name}, times as long", large[name].seconds / small[name].seconds, most=12
            )
