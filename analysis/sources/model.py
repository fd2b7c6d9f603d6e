"""What readers hand to the stages: plain arrays under standard names, and what the file says about them."""

from pathlib import Path
from typing import Literal

from msgspec import Struct, field

from gwaudit.analysis.arrays import Floats
from gwaudit.analysis.records.base import Status
from gwaudit.analysis.sources.run_settings.model import RunSettings, model_name
from gwaudit.analysis.stats.weights import from_linear, from_logarithms
from gwaudit.analysis.study.model import SourceSpec

Presence = Literal["present", "empty", "absent"]


class Note(Struct, frozen=True):
    """Something a reader did or saw, such as a renamed column or swapped masses. Preflight shows each."""

    check: str
    message: str
    status: Status = "pass"
    parameter: str = ""


class Samples(Struct):
    """Contiguous float64 columns of one length, as stored: no row dropped, nothing derived or repaired.

    Weights are as stored too; preflight validates them.
    """

    columns: dict[str, Floats]
    weights: Floats | None = None
    log_weights: Floats | None = None

    def normalised_weights(self) -> Floats | None:
        """None for equal weights. Raises WeightError if they are invalid."""
        rows = len(next(iter(self.columns.values()), ()))
        if self.log_weights is not None:
            return from_logarithms(self.log_weights, rows)
        return None if self.weights is None else from_linear(self.weights, rows)

    @property
    def size(self) -> int:
        return sum(column.size for column in self.columns.values())


class StoredAnalysis(Struct):
    label: str
    posterior: Samples
    prior: Samples | None = None
    # The inputs that the metadata lists, if it says that this is a mixture.
    mixture_of: tuple[str, ...] = ()
    # What the metadata says the posterior was reweighted to, if it was.
    reweighting: str = ""
    settings: RunSettings = field(default_factory=RunSettings)
    # Two of the settings as plain values. `waveform` is the name to show and to compare.
    approximant: str = ""
    reference_frequency: float | None = None
    declared_cosmology: str = ""
    # The cosmology that this format's publishers used, for deriving a redshift where none is declared.
    usual_cosmology: str = "Planck15"
    # The printed form of a Bilby prior for each parameter, such as "Uniform(minimum=0, maximum=0.99)".
    analytic_priors: dict[str, str] = {}
    # The same, without ranges, where nothing is declared but the stored log prior shows the form.
    confirmed_priors: dict[str, str] = {}
    # "psds" and "calibration_envelope", for formats that can hold them.
    products: dict[str, Presence] = {}
    # The true values, where the signal was simulated.
    injected: dict[str, float] = {}
    notes: list[Note] = []

    @property
    def waveform(self) -> str:
        """The model's full name; empty if the file does not record it."""
        return model_name(self.approximant, self.settings.chosen_options, self.label)


class Release(Struct):
    """The content of one file."""

    format: str
    analyses: list[StoredAnalysis]
    writer: str = ""
    notes: list[Note] = []
    # Sibling files that HDF5 external links led to. They are inputs too.
    linked: tuple[Path, ...] = ()


class SourceFile(Struct, frozen=True):
    """One file of an event: `name` is the shortest tail of its path that is unique within the event."""

    name: str
    path: Path
    spec: SourceSpec
    # Why planning could not get at the file (a damaged archive, an empty folder). It blocks the event.
    fault: str = ""
    # The archive that holds the file, in which case `path` is its unpacked copy in the cache.
    archive: Path | None = None


class EventPlan(Struct, frozen=True):
    name: str
    files: tuple[SourceFile, ...]
    notes: tuple[Note, ...] = ()
    # What the study and the files call this merger besides `name`.
    aliases: tuple[str, ...] = ()
