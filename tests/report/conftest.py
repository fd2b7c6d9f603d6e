from pathlib import Path
from types import SimpleNamespace

import pytest

from gwaudit.analysis.pipeline import finished_events, run
from gwaudit.analysis.records.base import STAGES
from gwaudit.analysis.report.reopen import open_report
from gwaudit.analysis.study.files import load_study
from tests.releases import metafile, posterior, prior

LABELS = ("=SUM(1,2)", "_$\\nonsense{$ <script>alert(1)<\\script> & 50%", 'x;=1\x1b[2J\n"漢"')


@pytest.fixture(scope="session")
def audited(tmp_path_factory):
    """One event whose labels mean something to a spreadsheet, LaTeX, a browser and a terminal; one identity fails."""
    posteriors = {label: posterior(draw) for label, draw in zip(LABELS, "ABC", strict=True)}
    posteriors[LABELS[1]]["chirp_mass"][7] *= 1.01
    path = metafile(tmp_path_factory.mktemp("release") / "GW150914.h5", posteriors, {LABELS[0]: prior()})
    study = load_study([path], parameters=("mass_ratio", "geocent_time", "tilt_1", "cos_tilt_1"))
    ((results, paths),) = finished_events(run(study, STAGES[:-1], jobs=1))
    return SimpleNamespace(study=study, results=results, paths={"GW150914": paths}, path=path, labels=LABELS)


@pytest.fixture(scope="session")
def frozen():
    """A schema 1 report of the simulated demo, with a follow-up and a map, thinned. Never regenerate it."""
    return open_report(Path(__file__).parent / "version_1")
