"""The dashboards and the alerts, in a real Prometheus that scrapes a head with agents and Slurm."""

from contextlib import ExitStack
from dataclasses import dataclass

import private_slurm
import pytest
from agents import WITHOUT_DEVICES
from cli import Cli
from gpujobd import KERNELS, Lab, free_port
from monitoring import alerts, cluster_day, reference
from monitoring.grafana import View, dashboard, needs_prometheus
from monitoring.lab_panels import close
from prometheus import Prometheus, promtool

pytestmark = needs_prometheus


@dataclass
class Story:
    prometheus: Prometheus
    day: cluster_day.ClusterDay

    def view(self, end, name="gpujob-lab"):
        return View(self.prometheus, dashboard(name), min(self.day.idle, end - 0.1), end)


@pytest.fixture(scope="module")
def story(namespaces, tmp_path_factory):
    if obstacle := private_slurm.obstacle():
        pytest.skip(obstacle)
    folder = tmp_path_factory.mktemp("client")
    (folder / "kernels").symlink_to(KERNELS)
    address = f"127.0.0.1:{free_port()}"
    with ExitStack() as stack:
        prometheus = stack.enter_context(Prometheus(target=address))
        slurm = stack.enter_context(private_slurm.PrivateSlurm())
        stack.enter_context(pytest.MonkeyPatch.context()).setenv("SLURM_CONF", str(slurm.conf))
        head = Lab(f"{WITHOUT_DEVICES}[slurm]\nmost = 1\n")
        head.command[head.command.index("--metrics") + 1] = address
        stack.enter_context(head)
        ada = Cli(folder, "cpu", {"GPUJOB_TOKEN": head.token("ada")})
        yield Story(prometheus, cluster_day.play(head, slurm, ada, prometheus))


def test_the_nodes_show_as_they_come_and_go(story):
    def shown(moment):
        view = story.view(moment)
        rows = view.shown("Nodes").items()
        cells = {node: (row["State"], row.get("Jobs")) for (node,), row in rows}
        return cells, view.shown("Nodes connected")

    day, away = story.day, (0, None)
    assert shown(day.empty) == ({"a": away, "b": away}, {"connected": 0, "away": 2})
    assert shown(day.busy) == ({"a": (1, 1), "b": (1, 0)}, {"connected": 2, "away": 0})
    assert shown(day.b_lost) == ({"a": (1, 1), "b": away}, {"connected": 1, "away": 1})


def test_allocations_losses_and_failures_show(story):
    pending, failing = story.view(story.day.pending), story.view(story.day.failing)
    assert pending.shown("Slurm allocations") == {"pending": 1, "running": 0}
    assert pending.shown("Why jobs wait") == {"node": 1}
    assert pending.shown("Losses and failures") == close({"nodes lost": 2 * 60 / pending.seconds})
    assert failing.shown("Slurm allocations") == {"pending": 0, "running": 0}
    assert failing.shown("Losses and failures") == close(
        {"nodes lost": 2 * 60 / failing.seconds, "Slurm failures": 3 * 60 / failing.seconds}
    )


def test_the_panels_of_devices_and_workers_tell_the_nodes_apart(story):
    view = story.view(story.day.busy)
    nodes = story.day.description["nodes"]
    slots = {one["id"].replace("/", " "): one["slots"] for n in nodes for one in n["devices"]}
    assert view.shown("Slots taken") == dict.fromkeys(slots, 0) | {"a cpu": 1 / slots["a cpu"]}
    assert {node for node, _ in view.shown("Tools")} == {"a", "b"}
    assert view.options()["device"] == {name.split()[1] for name in slots}

    a, b = (view.choose(node=[name]) for name in "ab")
    assert (a.shown("Workers")["busy"], b.shown("Workers")["busy"]) == (1, 0)
    assert b.shown("Nodes").keys() == {("b",)}
    assert b.shown("Nodes connected") == {"connected": 1, "away": 0}
    held = [one.shown("Devices held")["ada"] for one in (a, b)]
    assert view.shown("Devices held") == close({"ada": sum(held)})


def test_what_a_lost_node_had_goes_with_it(story):
    shown = story.view(story.day.b_lost).everything()
    assert {name.split()[0] for name in shown["Slots taken"]} == {"a"}
    assert {node for node, _ in shown["Tools"]} == {"a"}


def test_a_head_with_no_device_shows_its_queue_and_offers_its_agents(story):
    shown = story.view(story.day.pending).everything()
    assert [shown[title] for title in ("Server", "Running", "Waiting")] == [2, 0, 1]
    assert [shown[title] for title in ("Slots taken", "Tools", "Workers")] == [{}, {}, {}]
    assert shown["Users"]["ada",]["Jobs"] == 2

    assert story.view(story.day.empty).options()["node"] == {"a", "b"}
    gpus = story.view(story.day.empty, "gpujob-gpus").everything()
    assert {title: values for title, values in gpus.items() if values not in (None, {})} == {}


def test_no_agents_cpu_device_or_lavapipe_is_counted_as_a_gpu(story, has_gpu):
    if has_gpu:
        pytest.skip("this machine has a GPU")
    assert story.view(story.day.busy, "gpujob-gpus").shown("GPUs") == {}
    assert not any("GPUs" in row for row in story.view(story.day.busy).shown("Nodes").values())


def test_each_fault_meets_its_alert_and_a_wait_for_slurm_is_not_stuck(story):
    day, prometheus = story.day, story.prometheus
    assert alerts.holding(prometheus, day.busy) == set()
    assert alerts.holding(prometheus, day.b_lost) == {"AgentAway"}
    assert alerts.holding(prometheus, day.pending) == {"AgentAway"}
    assert alerts.holding(prometheus, day.failing) == {"AgentAway", "QueueStuck", "SlurmFailing"}
    rows = story.view(day.failing).shown("Alerts")
    assert {row[2] for row in rows if row[0] == "GpujobAgentAway"} == {"a", "b"}


def test_each_series_that_an_alert_reads_is_served(story):
    read = {s for s in alerts.series_read(story.prometheus) if not reference.is_of_gpus(s)}
    assert any(map(reference.is_of_clusters, read))
    assert [s for s in read if not story.prometheus.query(s, story.day.busy)] == []


def test_the_reference_lists_exactly_what_a_head_serves(story):
    def without_gpus(metrics):
        return {name: metric for name, metric in metrics.items() if not reference.is_of_gpus(name)}

    assert without_gpus(reference.served(story.day.scrape)) == without_gpus(reference.documented())
    assert promtool("check", "metrics", stdin=story.day.scrape) == ""
