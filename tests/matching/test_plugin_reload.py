"""Nothing that an earlier version of a plug-in computed is used for a later one."""

import os

import numpy as np
import pytest

from outlierviz.evaluation.cluster import connected
from outlierviz.evaluation.run import evaluate
from outlierviz.evaluation.split import PreparedSplit
from outlierviz.evaluation.sweep.run import SweepCheckpoint, Winners
from outlierviz.matching.settings import Settings
from outlierviz.methods import plugins
from outlierviz.methods.registry import METHODS, method
from tests.plugin_files import edit
from tests.small import small


def loaded(path, **values):
    plugins.add(plugins.read_plugin(path))
    return Settings(method("gap"), size="32x24").changed(values)


def test_a_reload_changes_the_scores_whether_the_method_a_helper_or_the_degradation_changed(plugin, tmp_path):
    data, helper = small(tmp_path, people=3, images=2), plugin.with_name("own_helper.py")
    clean, noisy = (evaluate(data, loaded(plugin, degrade=each)).scores for each in (None, "grain"))
    assert not np.allclose(clean, noisy)
    helper.write_text("FACTOR = 2")
    edit(plugin, "FACTOR = 1", "from own_helper import FACTOR")
    np.testing.assert_allclose(evaluate(data, loaded(plugin, degrade="grain")).scores, 2 * noisy)
    edit(helper, "2", "3")
    edit(plugin, "normal(0, amount", "normal(0, 0")
    np.testing.assert_allclose(evaluate(data, loaded(plugin, degrade="grain")).scores, 3 * clean, 1e-4)
    edit(plugin, '"gap"', '"renamed"')
    assert plugins.add(plugins.read_plugin(plugin)).helpers == (helper,)
    assert "gap" not in METHODS


@pytest.mark.parametrize("module", ["own_factor", "own_tools.factor", "own_space.deep.factor"])
@pytest.mark.parametrize("line", ["FACTOR = 1", "        return GapModel"], ids=["at the top", "in fit"])
def test_a_helper_is_fresh_wherever_it_lies_and_is_imported(plugin, tmp_path, module, line):
    data, helper = small(tmp_path, people=3, images=2), plugin.parent / f"{module.replace('.', '/')}.py"
    plain = evaluate(data, loaded(plugin)).scores
    for file in (helper, plugin.parent / "own_tools/__init__.py"):
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text("FACTOR = 2")
    importing = f"from {module} import FACTOR"
    edit(plugin, line, importing if line == "FACTOR = 1" else f"        global FACTOR; {importing}\n{line}")
    np.testing.assert_allclose(evaluate(data, loaded(plugin)).scores, 2 * plain)
    before, written = plugins.PLUGINS[plugin], helper.stat().st_mtime_ns
    edit(helper, "2", "3")
    os.utime(helper, ns=(written + 1000, written + 1000))  # Within the second, which bytecode goes by.
    np.testing.assert_allclose(evaluate(data, loaded(plugin)).scores, 3 * plain)
    assert helper in before.helpers and plugins.read_plugin(plugin).digest != before.digest


def test_a_checkpoint_is_found_only_by_the_same_code(plugin, tmp_path):
    data = small(tmp_path, people=3, images=2)

    def was_kept(settings):
        checkpoint = SweepCheckpoint(data, settings.method, wanted=True)
        found = checkpoint.read(prepared := PreparedSplit.of(data, settings), [])
        checkpoint.write(prepared, [], Winners(np.zeros((1, 3), int), {}, ()))
        return found is not None

    assert [was_kept(loaded(plugin)) for _ in range(2)] == [False, True]
    edit(plugin, "FACTOR = 1", "FACTOR = 2")
    assert not was_kept(loaded(plugin))
    assert not any(was_kept(Settings(degrade=lambda image: image)) for _ in range(2))


def test_workers_that_have_no_copy_of_the_file_give_the_same_scores(plugin, tmp_path):
    data = small(tmp_path, people=3, images=2)
    cluster_of = pytest.importorskip("distributed").LocalCluster
    with cluster_of(n_workers=1, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as cluster:
        settings = loaded(plugin, degrade="grain", power=2)
        plugin.unlink()
        with connected(cluster.scheduler_address):
            remote = evaluate(data, settings)
    assert remote.scores == pytest.approx(evaluate(data, settings).scores)
