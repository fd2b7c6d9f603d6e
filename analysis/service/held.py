"""The event that this process read last, so that a run, a cut or a plot need not read it again."""

from msgspec.structs import replace

from gwaudit.analysis.errors import SourceError
from gwaudit.analysis.hashing import snapshot
from gwaudit.analysis.priors.settings import PriorKeys
from gwaudit.analysis.sources.model import EventPlan
from gwaudit.analysis.stages.preflight import Inventory, read_inventory, take_inventory, with_selection
from gwaudit.analysis.study.model import Study

_held: list[tuple[tuple[EventPlan, Study], Inventory]] = []


def held_inventory(plan: EventPlan, study: Study) -> Inventory:
    """As `take_inventory`. Every file is hashed again. Strain is found by listing folders, so it is never held."""
    if study.asks_the_strain(plan.name):
        return take_inventory(plan, study)
    key = plan, replace(study, where="", common_prior=PriorKeys())
    if not (_held and _held[0][0] == key and _still_holds(_held[0][1])):
        _held.clear()
        _held.append((key, read_inventory(*key)))
    return with_selection(_held[0][1], study)


def _still_holds(inventory: Inventory) -> bool:
    """What mends a blocked event may be a file that was never read."""
    try:
        return not inventory.obstacles and all(snapshot(each.path) == each for each in inventory.snapshots.values())
    except OSError, SourceError:
        return False
