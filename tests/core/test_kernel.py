from outlierviz.core.kernel import kernel


def test_a_kernel_runs_where_numba_can_keep_no_cache(monkeypatch):
    def refuse(self):
        raise PermissionError("Read-only file system")

    monkeypatch.setattr("numba.core.caching._CacheLocator.ensure_cache_path", refuse)

    @kernel(fastmath=True)
    def double(value):
        return 2 * value

    assert double(21) == 42
    assert double.stats.cache_path is None and double.targetoptions["nogil"]
