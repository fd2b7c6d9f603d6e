import numpy as np
import pytest

from gwaudit.tui.cli import main
from tests.sources.helpers import write_metafile


@pytest.fixture
def here(tmp_path, monkeypatch):
    """An empty current folder, and no recent work."""
    folder = tmp_path / "here"
    folder.mkdir()
    monkeypatch.chdir(folder)
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    return folder


@pytest.fixture(scope="session")
def demo_report(tmp_path_factory):
    """The demo's audit, exported by the command line."""
    folder = tmp_path_factory.mktemp("demo") / "report"
    assert main(["run", "--demo", "--stages", "1,2,3,4", "--no-plots", "--jobs", "1", "--out", str(folder)]) == 0
    return folder


@pytest.fixture
def release(tmp_path):
    """Writes two models whose mass ratios are uniform on (0.4, 0.6) and on that range moved by `shift`."""

    def write(name="GW200101.h5", shift=0.1, labels=("One", "Two"), spoil=0):
        random, tables = np.random.default_rng(1), {}
        for label, low in zip(labels, (0.4, 0.4 + shift), strict=True):
            mass_1, ratio = random.normal(35, 2, 2000), random.uniform(low, low + 0.2, 2000)
            tables[label] = {"mass_1": mass_1, "mass_2": mass_1 * ratio, "mass_ratio": ratio.copy()}
            tables[label]["chi_eff"] = random.normal(0.1, 0.1, 2000)
        tables[labels[1]]["mass_ratio"][6] += spoil
        return write_metafile(tmp_path / "sources" / name, tables)

    return write
