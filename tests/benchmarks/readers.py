"""CPU time of each reader beside a peer's."""

import tempfile
import time
from pathlib import Path

import bilby
import h5py
import numpy as np
import pandas
import pesummary.io

from gwaudit.analysis.parameters.catalogue import PARAMETERS
from gwaudit.analysis.sources.model import SourceFile
from gwaudit.analysis.sources.reading import read_release
from gwaudit.analysis.study.model import SourceSpec

NAMES = [*PARAMETERS, *(f"recalib_{number}" for number in range(122))]
PEERS = {
    "metafile.h5": ("pesummary.io.read", lambda path: pesummary.io.read(str(path)).samples_dict),
    "result.json": ("bilby.read_in_result", lambda path: bilby.read_in_result(str(path))),
    "table.csv": ("pandas.read_csv", pandas.read_csv),
    "table.dat": ("numpy.loadtxt", lambda path: np.loadtxt(path, skiprows=1)),
}


def table(rows, columns):
    return pandas.DataFrame(np.random.default_rng(0).uniform(0.1, 0.9, (rows, columns)), columns=NAMES[:columns])


def write_inputs(folder):
    with h5py.File(folder / "metafile.h5", "w") as file:
        file["version/pesummary"] = [b"1.8.1"]
        for label in ("a", "b", "c", "Mixed"):
            file[f"{label}/posterior_samples"] = table(23_000, 122).to_records(index=False)
            file[f"{label}/version"] = [b"1"]
            file.create_group(f"{label}/meta_data/meta_data")
            file.create_group(f"{label}/meta_data/sampler")
    frame = table(100_000, 60)
    frame.to_csv(folder / "table.csv", index=False)
    frame.to_csv(folder / "table.dat", index=False, sep=" ")
    priors = bilby.core.prior.PriorDict({"mass_1": bilby.core.prior.Uniform(0, 1)})
    result = bilby.result.Result(search_parameter_keys=["mass_1"], priors=priors, posterior=frame)
    result.save_to_file(str(folder / "result.json"), outdir=str(folder), extension="json")


def seconds(read, path):
    """The best of three, so that imports and the first read from disk do not count."""
    times = []
    for _ in range(3):
        start = time.process_time()
        read(path)
        times.append(time.process_time() - start)
    return min(times)


def main():
    with tempfile.TemporaryDirectory() as scratch:
        write_inputs(Path(scratch))
        for name, (peer, read) in PEERS.items():
            path = Path(scratch, name)
            ours = seconds(lambda path: read_release(SourceFile(path.name, path, SourceSpec(path=path))), path)
            theirs = seconds(read, path)
            size = path.stat().st_size / 1e6
            print(f"{name:12} {size:4.0f} MB  gwaudit {ours:.3f} s  {peer} {theirs:.2f} s  {theirs / ours:.1f}x")
