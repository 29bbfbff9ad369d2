import numba.core.caching

from storyloom.runtime.compiling import compiled


def test_a_kernel_compiles_where_no_cache_can_be_written(monkeypatch):
    def read_only(_):
        raise PermissionError

    monkeypatch.setattr(numba.core.caching._CacheLocator, "ensure_cache_path", read_only)
    assert compiled(lambda number: number + 1)(1) == 2
