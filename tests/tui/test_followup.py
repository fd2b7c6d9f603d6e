"""Setting up a follow-up, and watching it."""

from copy import deepcopy

import numpy as np
import pytest
from msgspec.structs import replace

from gwaudit.analysis.demo import demo_study
from gwaudit.analysis.errors import UsageError
from gwaudit.analysis.records import followup
from gwaudit.analysis.records.messages import Planned, Progress
from gwaudit.analysis.records.results import Results
from gwaudit.analysis.service.packed import pack
from gwaudit.analysis.study.files import read_study
from gwaudit.analysis.study.followup import MapSpec
from gwaudit.tui.flows.followup_fields import apply_fields, fields_of
from gwaudit.tui.pages.bars import title_line
from gwaudit.tui.state.origin import Origin
from gwaudit.tui.state.workspace import Workspace
from gwaudit.tui.widgets.styles import as_text
from tests.tui.driver import opened

pytestmark = pytest.mark.usefixtures("here")


async def test_one_key_takes_two_medians_to_a_verdict(here):
    async with opened(demo=True, parameters=("mass_ratio", "chi_eff")) as user:
        await user.run("4", "r")
        await user.press("m")
        found = await user.sees(r"A of Simulated:ModelA, B of Simulated:ModelC.* A: (\S+), \S+; B: (\S+), ")
        assert [float(q) for q in found.groups()] == pytest.approx([0.6, 0.36], abs=0.02)
        await user.press("enter")
        await user.sees(r"ln Z = \S+ ± ")
        await user.waits()
        assert user.row[:3] == ["PASS", "A", found[1]]
        await user.press("tab")
        # The odds lie within their error of the line between these two verdicts.
        await user.sees(r"(A is slightly preferred over B|the odds lean towards A) \(ln odds 1\.[012]\)")
        await user.press("tab")
        await user.filter("ModelC")
        assert "under-weights A against B" in user.words
        await user.press("c")
        await user.sees("save it with w")
        await user.press("w", "enter")
        await user.sees("Saved")
        await user.press("c")
        assert "gwaudit run SIMULATED.toml --stages followup" in user.words
    assert read_study(here / "SIMULATED.toml").followup.points["B"].mass_ratio == float(found[2])


async def test_points_placed_on_the_density_reach_a_form_that_names_what_is_wrong(release):
    async with opened(release()) as user:
        await user.press("d")
        await user.sees("cursor: mass_ratio")
        await user.press("space", "L", "K", "space", "space", "backspace")
        q, chi_eff = map(float, (await user.sees(r"cursor: mass_ratio (\S+), chi_eff (\S+)")).groups())
        await user.press("f")
        points = [float(text) for text in (await user.sees(r"Points A: (\S+), (\S+); B: (\S+), (\S+) ")).groups()]
        assert points[2:] == pytest.approx([q, chi_eff], abs=1e-3) and points[0] < q and points[1] < chi_eff
        await user.press("enter")
        await user.sees("give a strain file for at least one detector")
        await user.press("down", "down")
        await user.type("missing.hdf5")
        await user.press("enter")
        await user.sees("Trigger time is missing")
        await user.press("up")
        await user.type("1e9")
        await user.press("enter")
        await user.sees("FAIL .*missing.hdf5")
        assert user.app.session.work.followup is None


async def _fill(user, fields):
    for name, text in fields.items():
        for _ in range(40):
            if user.app.screen._fields[user.app.focused].name == name:
                break
            await user.pilot.press("down")
        await (user.press(text) if text == "right" else user.type(text))


SIMULATION = {
    "Trigger time": "1200000016",
    "Chirp mass": "18 to 34",
    "Duration": "2",
    "Waveform": "IMRPhenomXAS",
    "Highest freq.": "200",
    "Target error": "0.2",
}
INJECTION = 'chirp_mass = 25, q = 0.7, chi_eff = 0.1, luminosity_distance = 1900, noise = "zero"'


async def test_one_key_takes_a_tail_question_to_an_injection_under_a_variant(release):
    async with opened(release()) as user:
        await user.press("t")
        await user.type("chi_eff < 0")
        await user.press("exclamation_mark")
        await user.sees("Give the strain to ask.* Hypotheses chi_eff < 0")
        await _fill(user, SIMULATION | {"Variants": 'flat: prior.spins = "uniform_chi_eff"', "Injection": INJECTION})
        await user.press("enter")
        await user.sees(r"PASS chi_eff < 0 baseline .*PASS chi_eff < 0 flat")
        await user.waits()
        await user.press("t")
        await user.type("q < 0.5")
        await user.press("exclamation_mark")
        await user.sees(r"PASS q < 0.5 baseline")
        await user.waits()
        spec = user.app.session.work.followup
    assert spec.injection.mass_ratio == 0.7 and spec.hypotheses.keys() == {"chi_eff < 0", "q < 0.5"}


async def test_regions_and_the_free_run_are_set_by_keys_and_saved(release, here):
    async with opened(release()) as user:
        await user.press("f")
        await _fill(user, SIMULATION | {"Free run": "right", "Regions": "low: q = [0, 0.5]", "Injection": INJECTION})
        await user.press("enter")
        await user.sees("Regions are parts of a map")
        await _fill(user, {"Map q": "0.3 to 1", "Map chi_eff": "-0.2 to 0.4"})
        await user.press("enter")
        await user.sees(r"Follow-up \d+%")
        await user.press("x", "y")
        await user.waits()
        await user.press("w", "enter")
        await user.sees("Saved")
    spec = read_study(next(here.glob("*.toml"))).followup
    assert spec.free and spec.regions["low"].mass_ratio == (0, 0.5) and spec.map.chi_eff == (-0.2, 0.4)


def _cells(peak):
    return [
        followup.EvidenceCell(
            event="SIMULATED",
            mass_ratio=q,
            chi_eff=chi,
            ln_evidence=0.0,
            posterior_density=float(np.exp(-((q - peak) ** 2 + chi**2) / 0.005)),
        )
        for q in np.linspace(0.1, 1, 19).tolist()
        for chi in np.linspace(-0.5, 0.5, 21).tolist()
    ]


def _filled_columns(screen):
    lines = [line for line in screen.splitlines() if line[7] in "│┤"]
    return [column for line in lines for column, character in enumerate(line) if character in "█▀▄░"]


async def test_the_map_and_the_evidence_fill_in_live_and_every_result_has_a_table(demo_report):
    event = {"event": "SIMULATED"}
    judged, who = event | {"status": "pass"}, {"source": "simulated_release.h5", "label": "Simulated:ModelA"}
    box = {"mass_ratio_low": 0.1, "mass_ratio_high": 0.4, "chi_eff_low": -0.2, "chi_eff_high": 0.2}
    point = {"point": "A", "mass_ratio": 0.6, "chi_eff": 0.2}
    async with opened(demo_report, size=(100, 30)) as user:
        session = user.app.session

        async def receive(update):
            session.work.apply(update)
            session.changed()
            await user.waits()

        spec = demo_study().followup
        session.work.set_followup(replace(spec, map=MapSpec(mass_ratio=(0.1, 1), chi_eff=(-0.5, 0.5))))
        await user.press("5")
        for done, error in ((1000, 0.5), (4000, 0.25)):
            row = followup.Evidence(
                **event, **point, status="skip", ln_evidence=46.0, ln_evidence_error=error, evaluations=done
            )
            await receive(Progress("SIMULATED", "followup", 0.5, preview=Results(evidence=[row])))
        await user.sees("46.00 ± 0.25 .* ln Z against likelihood evaluations", seconds=5)
        await user.press("tab")
        for peak, side in ((0.25, range(8, 45)), (0.85, range(60, 100))):
            await receive(Progress("SIMULATED", "followup", 0.5, preview=Results(evidence_map=_cells(peak))))
            assert _filled_columns(user.screen) and set(_filled_columns(user.screen)) <= set(side)

        finished = Results(
            evidence=[followup.Evidence(**judged, **point, variant="other PSD", ln_evidence=45.5, efficiency=0.42)],
            evidence_map=_cells(0.25),
            regions=[followup.Region(**judged, **box, region="low q", kind="named", probability=0.97)],
            region_odds=[
                followup.RegionOdds(**judged, kind="mode", region_a="mode 1", region_b="mode 2", verdict="1 leads")
            ],
            map_audit=[followup.MapAudit(**judged, **who, verdict="misses a peak", differences="another prior")],
            map_weights=[
                followup.MapWeight(
                    **event, **who, **box, posterior_probability=0.1, map_probability=0.5, factor=0.2, significant=True
                )
            ],
        )
        await receive(pack("SIMULATED", "followup", finished, []))
        assert "holds 97% of the map's posterior" in user.words and "┌──" in user.screen
        for expected in ("1 leads", "misses a peak .* another prior", "under .* a factor of 0.2", "other PSD .* 42%"):
            await user.press("tab")
            await user.sees(expected, seconds=5)


def test_the_form_keeps_what_it_does_not_show():
    tables = {
        "trigger_time": 1135136350.6,
        "roll_off": 0.2,
        "points": {"low q": {"mass_ratio": 0.15, "chi_eff": -0.5}},
        "detectors": {"H1": {"strain": "h.hdf5", "psd": "meta.h5", "psd_label": "C01"}},
        "map": {"mass_ratio": [0.1, 1.0], "chi_eff": [-0.25, 0.65], "target_error": 0.2},
        "regions": {"low": {"mass_ratio": [0, 0.4]}},
    }
    edited = deepcopy(tables)
    apply_fields(edited, {field.name: field.value for field in fields_of(tables)})
    assert edited == tables | {"prior": {}}


def test_the_form_asks_for_nothing_that_an_analysis_lends():
    tables = {"settings_from": "C01", "stated": ["duration", "roll_off"], "duration": 4.0, "free": True}
    apply_fields(tables, {field.name: field.value for field in fields_of(tables)} | {"Duration": ""})
    assert tables == {"settings_from": "C01", "stated": ["roll_off"], "free": True, "detectors": {}, "prior": {}}


@pytest.mark.parametrize(
    ("name", "text", "complaint"),
    [
        ("Points", "0.5", "not of the form"),
        ("Points", "A: 0.5, 0.2; A: 0.3, 0.3", "two are named A"),
        ("Duration", "nan", "Duration: 'nan' is not a number"),
        ("Duration", "9999", "Duration: .* <= 512"),
        ("Chirp mass", "10", "give two numbers"),
    ],
)
def test_a_mistyped_field_is_named(name, text, complaint):
    with pytest.raises(UsageError, match=complaint):
        apply_fields({}, {field.name: "" for field in fields_of({})} | {name: text})


def test_a_follow_up_from_the_form_outlives_a_change_to_the_study_file(here):
    path, spec = here / "study.toml", demo_study().followup
    path.write_text('[[source]]\npath = "a.h5"\n')
    origin = Origin((path,))
    work = Workspace(origin, origin.read_study(), as_read=origin.read_study())
    work.set_followup(spec)
    path.write_text('seed = 3\n[[source]]\npath = "a.h5"\n')
    work.take_study(origin.read_study())
    assert (work.study.seed, work.study.followup, work.unsaved) == (3, spec, {"followup"})
    work.apply(Planned(("SIMULATED",), ()))
    assert "injection" in as_text(title_line(work, 80)).plain
