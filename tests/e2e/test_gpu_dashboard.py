"""The GPUs' dashboard and alerts in a real Prometheus: on a recording, and on made-up series."""

from contextlib import contextmanager
from dataclasses import replace

import pytest
from monitoring import reference
from monitoring.gpu_panels import close, expected_of
from monitoring.grafana import View, dashboard, needs_prometheus, selectors
from monitoring.made_up import ODD, made_up
from monitoring.recording import STORED, Recording
from prometheus import Prometheus

pytestmark = needs_prometheus


@contextmanager
def view_of(recording):
    history = recording.history
    with Prometheus(history=history) as prometheus:
        yield View(prometheus, dashboard("gpujob-gpus"), min(history), max(history))


@pytest.fixture(scope="module")
def made_up_view():
    with view_of(made_up()) as view:
        yield view


@pytest.fixture(scope="module", params=["recorded", "made_up"])
def case(request):
    """A recording, and the dashboard over it."""
    if request.param == "made_up":
        yield made_up(), request.getfixturevalue("made_up_view")
        return
    recording = Recording.load(STORED)
    assert recording.origin.startswith("recorded on an NVIDIA H100")
    with view_of(recording) as view:
        yield recording, view


def test_every_panel_shows_what_was_scraped(case):
    recording, view = case
    assert not (differences := view.differences(expected_of(recording))), differences
    # A sound GPU has nothing for these.
    assert view.unanswered() <= {"Throttling", "Xids"}


def test_the_scrapes_agree_with_nvidia_smi(case):
    recording, _ = case
    assert recording.gpus()
    assert recording.disagreements() == []


def test_the_variables_offer_the_gpus_and_not_the_cpu(case):
    recording, view = case
    gpus = recording.gpus().values()
    users = [s.labels["user"] for s in recording.samples(-1) if s.name == "gpujob_user_weight"]
    assert view.options() == {
        "node": {gpu["node"] for gpu in gpus},
        "device": {gpu["device"] for gpu in gpus},
        "user": set(users),
    }


def test_the_gpu_metrics_are_those_of_the_reference(case):
    recording, _ = case
    scraped = {s.name: set(s.labels) for s in recording.samples(-1) if reference.is_of_gpus(s.name)}
    documented = reference.documented().items()
    assert scraped == {
        name: labels for name, (_, labels) in documented if reference.is_of_gpus(name)
    }


def test_each_series_that_a_gpu_alert_reads_is_there(case):
    _, view = case
    rules = view.prometheus.rules().values()
    read = {s for rule in rules for s in selectors(rule["query"]) if reference.is_of_gpus(s)}
    assert read
    assert [selector for selector in read if not view.prometheus.query(selector, view.end)] == []


def test_made_up_series_give_the_figures_worked_out_for_them(made_up_view):
    shown = made_up_view.everything()
    assert made_up_view.unanswered() == set()
    assert shown["Energy"] == close(10)  # 600 W for a minute.
    assert shown["Mean utilisation"] == close(0.45)
    assert shown["GPU time"] == close({"ada": 75, ODD: 30})
    assert shown["Throttling"] == {"a.b cuda:0 power_cap": 1, "a.b cuda:1 thermal": 1}
    assert list(shown["Errors"]["a.b", "cuda:1"].values()) == [7, 1, 5, 1]


def test_made_up_gpus_are_counted_for_their_nodes(made_up_view):
    rows = replace(made_up_view, board=dashboard("gpujob-lab")).shown("Nodes")
    assert {node: row.get("GPUs") for (node,), row in rows.items()} == {
        "a.b": 2,
        "a-b": 1,
        "c": None,
    }


def test_a_made_up_gpu_that_was_there_briefly_weighs_less_in_the_mean():
    line = 'gpujob_gpu_utilization_ratio{{node="{0}",device="cuda:0",uuid="GPU-{0}"}} {1}'.format
    history = {at: [line("fixed", 0)] for at in (15, 30, 45, 60)}
    history[30].append(line("granted", 1))
    with Prometheus(history=history) as prometheus:
        assert View(prometheus, dashboard("gpujob-gpus"), 0, 60).shown("Mean utilisation") == 0.2


def test_a_made_up_slice_shows_no_0_for_the_readings_that_it_lacks(made_up_view):
    shown = made_up_view.choose(node=["a-b"]).everything()
    assert {title for title, values in shown.items() if values not in (None, {})} == {
        *("In service", "Out of service", "Unusable nodes", "GPUs", "Memory"),
        *("Jobs", "GPUs held", "GPU time"),
    }
    assert [list(cells) for cells in shown["GPUs"].values()] == [["State", "Jobs", "Memory"]]


def test_choices_among_made_up_series_narrow_every_panel(made_up_view):
    view = made_up_view.choose(node=["a.b"], device=["cuda:0"], user=[ODD])
    others = ('"a-b"', 'node="c"', '"cuda:1"', '"ada"')
    scrapes = [
        scrape | {"lines": [line for line in scrape["lines"] if not any(o in line for o in others)]}
        for scrape in made_up().scrapes
    ]
    expected = expected_of(replace(made_up(), scrapes=scrapes))
    assert not (differences := view.differences(expected)), differences
    assert made_up_view.choose(node=["a-b"]).options()["device"] == {"cuda:0"}


def test_a_panel_without_an_expectation_fails(made_up_view):
    expected = expected_of(made_up())
    del expected["Clocks"]
    assert made_up_view.differences(expected).startswith("Clocks\n")


@pytest.mark.parametrize(
    ("field", "answer", "complaint"),
    [
        ("power.draw", "48", "energy is 28800"),
        ("clocks.sm", "1.98", "clock_hertz sm is 1980000000"),
        ("memory.reserved", "0", "memory_size_bytes is"),
        ("temperature.gpu", "[N/A]", "temperature_celsius is 60.0, and by nvidia-smi None"),
        ("clocks_event_reasons.sync_boost", "Active", "throttled sync_boost is 0"),
    ],
)
def test_a_made_up_disagreement_with_nvidia_smi_is_noticed(field, answer, complaint):
    recording = made_up()
    recording.nvidia_smi[0][field] = answer
    assert complaint in recording.disagreements()[0]
