"""One file to its analyses, by content and never by extension."""

import re
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from types import ModuleType

import numpy as np

from gwaudit.analysis.errors import SourceError
from gwaudit.analysis.sources.containers.opening import open_tree
from gwaudit.analysis.sources.faults import blaming, listing
from gwaudit.analysis.sources.isolation import isolated, started_early
from gwaudit.analysis.sources.layouts import bilby, dingo, lalinference, pesummary, plain, pycbc
from gwaudit.analysis.sources.model import Note, Release, SourceFile, StoredAnalysis
from gwaudit.analysis.sources.naming import is_named_as_prior, label_of
from gwaudit.analysis.sources.standard import add_prior_notes
from gwaudit.analysis.sources.tree import Node
from gwaudit.analysis.study.model import SourceSpec, Study

_LAYOUTS = (pycbc, lalinference, dingo, bilby, pesummary)


def read_release(file: SourceFile) -> Release:
    """Read a planned file, with any prior that its study assigns. Every failure is a SourceError that names it."""
    if file.fault:
        raise SourceError(file.fault)
    with blaming(file.name):
        release = _read(file.path, file.spec)
    if is_named_as_prior(file.path.name):
        message = "its name says that these are prior samples; to use them as such, set `prior` in a study file"
        release.notes.append(Note("prior", message, "warn"))
    if file.spec.prior:
        with blaming(f"{file.spec.prior.name} (the prior of {file.name})"):
            priors = _read(file.spec.prior, SourceSpec(path=file.spec.prior, columns=file.spec.columns))
            for analysis in release.analyses:
                _assign_prior(analysis, priors, file.spec.prior.name)
    return release


def reading_ahead(study: Study) -> AbstractContextManager[None]:
    """Start on the only file of a plain audit, which can then be read while the stages are being imported."""
    if len(study.source) != 1 or study.followups or study.strain:
        return nullcontext()
    return started_early(_read, study.source[0].path, study.source[0])


def layout_of(root: Node) -> ModuleType:
    return next((layout for layout in _LAYOUTS if layout.recognise(root)), plain)


@isolated
def _read(path: Path, spec: SourceSpec) -> Release:
    # Values are passed on as stored, infinite or not; the stages judge them.
    with open_tree(path) as (container, root), np.errstate(all="ignore"):
        release: Release = layout_of(root).read(root, spec, label_of(path.name))
        release.linked = root.linked
    if (release.format, container) != ("GWTC-1", "HDF5"):
        release.format = f"{release.format} {container}" if release.format else f"{container} table"
    release.writer = re.sub(r"\s+", " ", release.writer)
    return release


def _assign_prior(analysis: StoredAnalysis, priors: Release, name: str) -> None:
    """A release lends the prior that it stores for this label; a bare table is itself the prior."""
    matching = [other for other in priors.analyses if other.label == analysis.label or len(priors.analyses) == 1]
    if not matching:
        labels = listing(other.label for other in priors.analyses)
        raise SourceError(f"has several labels ({labels}), and none is {analysis.label}")
    lender = matching[0]
    if lender.prior is None and len(priors.analyses) > 1:
        raise SourceError(f"stores no prior samples for {analysis.label}")
    replaced = ", in place of the file's own" if analysis.prior else ""
    analysis.prior = lender.prior or lender.posterior
    analysis.notes.append(Note("prior", f"prior samples read from {name}, as the study asks{replaced}"))
    add_prior_notes(analysis, [note for note in lender.notes if note.check != "columns"])
