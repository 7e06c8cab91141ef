"""The lab's dashboard and the alerts, in a real Prometheus that scrapes a real daemon."""

import re
import time
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path

import pytest
from cli import Cli
from gpujobd import KERNELS, Daemon, free_port
from monitoring import alerts, bad_day, busy_hour, reference
from monitoring.busy_hour import ADA, DOT, ODD, OWNER, TICK
from monitoring.grafana import View, dashboard, needs_prometheus
from monitoring.lab_panels import DISK_RESERVE, OF_CLUSTERS, STORAGE_LIMIT, Expected
from prometheus import CONFIGURATION, Prometheus, promtool

pytestmark = needs_prometheus

ALERT_CASES = Path(__file__).parent / "monitoring/alert_cases.yml"


@dataclass
class Story:
    prometheus: Prometheus
    version: str
    hour: busy_hour.BusyHour
    day: bad_day.BadDay

    def view(self, name="gpujob-lab"):
        return View(self.prometheus, dashboard(name), self.hour.start, self.hour.end)

    def alerts_at(self, moment):
        return alerts.holding(self.prometheus, moment)


@pytest.fixture(scope="module")
def story(tmp_path_factory):
    folder = tmp_path_factory.mktemp("client")
    (folder / "kernels").symlink_to(KERNELS)
    worker = bad_day.Worker(tmp_path_factory.mktemp("worker"))
    address = f"127.0.0.1:{free_port()}"
    config = f"""
        metrics = "{address}"
        node.worker = "{worker.path}"
        storage.total_bytes = {STORAGE_LIMIT}
        storage.reserve_bytes = {DISK_RESERVE}
    """
    with ExitStack() as stack:
        prometheus = stack.enter_context(Prometheus(target=address))
        with busy_hour.timed() as started:
            daemon = stack.enter_context(Daemon(config))
        gpujob = Cli(folder, "cpu", {"GPUJOB_SERVER": daemon.address})
        hour = busy_hour.play(daemon, started, gpujob, prometheus)
        day = bad_day.play(daemon, worker, gpujob, prometheus)
        yield Story(prometheus, gpujob("--version").stdout.split()[-1], hour, day)


def test_every_panel_shows_what_the_jobs_imply(story):
    view = story.view()
    expected = Expected(story.hour, story.prometheus.target, story.version).panels()
    assert not (differences := view.differences(expected)), differences
    # Nodes has a column of GPUs.
    assert view.unanswered() - {"Alerts", "Nodes"} == OF_CLUSTERS


def test_rankings_are_in_order(story):
    view = story.view()
    for title in ("Share of device time", "Why jobs fail"):
        values = list(view.shown(title).values())
        assert values == sorted(values, reverse=True)
    turns = list(view.shown("Whose turn it is").values())
    assert turns == sorted(turns)


def test_made_up_series_show_what_the_busy_hour_lacks():
    """Weights, jobs that compile, and a second server."""
    lines = ['up{job="gpujob",instance="a"} 1', 'up{job="gpujob",instance="b"} 0']
    for user, recent, weight, queued in (("ada", 80, 4, 1), ("bob", 30, 1, 2), ("eve", 5, 1, 0)):
        lines += [
            f'gpujob_user_recent_device_seconds{{user="{user}"}} {recent}',
            f'gpujob_user_weight{{user="{user}"}} {weight}',
            f'gpujob_queued_jobs{{user="{user}"}} {queued}',
            f'gpujob_compiling_jobs{{user="{user}"}} 2',
        ]
    with Prometheus(history={60: lines}) as prometheus:
        view = View(prometheus, dashboard("gpujob-lab"), 0, 60)
        assert list(view.shown("Whose turn it is").items()) == [("ada", 20), ("bob", 30)]
        assert view.shown("Unfinished jobs") == {"waiting": 3, "compiling": 6}
        assert view.shown("Server") == 0


def test_the_variables_offer_what_there_is(story):
    (node,) = story.hour.description["nodes"]
    offered = story.view().options()
    assert offered == {
        "node": {node["name"]},
        "device": {device["id"] for device in node["devices"]},
        "user": {ADA, DOT, ODD, OWNER},
    }
    assert (TICK,) in story.view().shown("Users")


@pytest.mark.parametrize(
    ("users", "ended", "waiting"), [([ADA], 6, 0), ([DOT], 5, 2), ([ODD], 2, 1), ([DOT, ODD], 7, 3)]
)
def test_a_chosen_name_stays_text(story, users, ended, waiting):
    whole, shown = story.view().everything(), story.view().choose(user=users).everything()
    assert (shown["Ended"], shown["Waiting"]) == (ended, waiting)
    assert shown["Users"] == {(user,): whole["Users"][user,] for user in users}
    for title, values in whole.items():
        if isinstance(values, dict) and ODD in values:
            assert shown[title] == pytest.approx({u: values[u] for u in users if u in values}), (
                title
            )


def test_another_node_or_device_has_none_of_this_one(story):
    def emptied(**choice):
        shown = story.view().choose(**choice).everything()
        return {title for title, values in shown.items() if values == {}} - {"Alerts"} - OF_CLUSTERS

    of_devices = {"Slots taken", "Devices held", "Share of device time"}
    of_nodes = {"Where code comes from", "Tools", "Workers", "Worker starts", "Why workers end"}
    assert emptied(device=["c.u"]) == of_devices
    assert emptied(node=[".*"]) == of_devices | of_nodes | {"Nodes", "Nodes connected"}


@pytest.mark.parametrize("name", ["gpujob-lab", "gpujob-gpus"])
def test_no_panel_shows_a_number_for_a_time_without_scrapes(story, name):
    yesterday = time.time() - 86400
    view = replace(story.view(name), start=yesterday - 60, end=yesterday)
    assert {t: v for t, v in view.everything().items() if v not in (None, {})} == {}


def test_neither_the_cpu_device_nor_lavapipe_is_taken_for_a_gpu(story):
    (node,) = story.hour.description["nodes"]
    emulated = [one["id"] for one in node["devices"] if one["name"].endswith("(emulation)")]
    assert "cpu" in emulated
    shown = story.view("gpujob-gpus").choose(device=emulated).everything()
    assert {t: v for t, v in shown.items() if v not in (None, {})} == {"Unusable nodes": 0}


def test_each_fault_meets_its_alert_and_a_busy_server_none(story):
    day, broken = story.day, {"DeviceOutOfService", "WorkerCrashLoop"}
    assert story.alerts_at(story.hour.end) == set()
    assert story.alerts_at(day.down) == {"Down"}
    assert story.alerts_at(day.broken) == broken | {"QueueStuck"}
    assert story.alerts_at(day.draining) == broken
    # The workers' crashes are still recent.
    restarted = {"DaemonCrashLoop", "DiskFull", "WorkerCrashLoop"}
    assert story.alerts_at(day.restarted_on_a_full_disk) == restarted


def test_the_dashboard_shows_the_faults(story):
    def shown(moment, title):
        return replace(story.view(), end=moment).shown(title)

    day, instance = story.day, story.prometheus.target
    node = story.hour.description["nodes"][0]["name"]
    assert [shown(moment, "Server") for moment in (day.broken, day.draining, day.down)] == [2, 1, 0]
    assert shown(day.broken, "Why jobs wait").keys() == {"out_of_service"}
    assert shown(day.down, "Waiting") is None
    assert (
        shown(day.broken, "Alerts").items()
        >= {
            ("GpujobQueueStuck", instance): {"State": 0},
            ("GpujobDeviceOutOfService", instance, node, "cpu"): {"State": 0},
            ("GpujobWorkerCrashLoop", instance, node): {"State": 1},
        }.items()
    )


def test_each_series_that_an_alert_reads_is_served(story):
    read = {s for s in alerts.series_read(story.prometheus) if reference.is_of_every_server(s)}
    assert read
    assert [s for s in read if not story.prometheus.query(s, story.hour.end)] == []


def test_each_alert_says_what_to_do_and_has_a_case_and_a_row_in_the_guide(story):
    rules = story.prometheus.rules()
    assert [name for name, rule in rules.items() if not rule["annotations"].get("action")] == []
    assert set(re.findall(r'alertname="(\w+)"', ALERT_CASES.read_text())) == rules.keys()
    guide = (CONFIGURATION.parents[1] / "docs/monitoring.md").read_text()
    assert set(re.findall(r"^\| `(Gpujob\w+)`", guide, re.MULTILINE)) == rules.keys()


def test_alerts_fire_and_stay_silent_as_their_cases_say():
    assert "SUCCESS" in promtool("test", "rules", ALERT_CASES)


def test_promtool_accepts_the_configuration():
    assert "1 rule files found" in promtool("check", "config", CONFIGURATION / "prometheus.yml")


def test_promtool_has_nothing_to_say_of_the_metrics(story):
    assert "gpujob_jobs_total" in story.hour.scrape
    assert promtool("check", "metrics", stdin=story.hour.scrape) == ""


def test_the_reference_lists_exactly_what_is_served(story):
    served, documented = reference.served(story.hour.scrape), reference.documented()
    assert {name: metric for name, metric in served.items() if not reference.is_of_gpus(name)} == {
        name: metric for name, metric in documented.items() if reference.is_of_every_server(name)
    }
