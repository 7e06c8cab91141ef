"""A small job from the CLI over a slow link, with a new connection and TLS."""

import socket
import ssl
from collections.abc import Iterator
from functools import partial

import numpy as np
from gpujobd import Lab
from rig import Rig, run_cli
from row import Row, Sample, Target
from servers import ADD100
from slow_link import SlowLink
from stopwatch import time_of

ROUND_TRIP_MS = 50
ROUNDS = 7


def by_cli(lab: Lab, token: str, link: SlowLink) -> float:
    launch = [str(ADD100), "--block", "1024", "data=iota:1024", "--save", "data=result.npy"]
    took, _ = run_cli(lab, token, "run", "--server", link.address, *launch)
    np.testing.assert_array_equal(np.load(lab.folder / "result.npy"), np.arange(1024) + 100)
    (lab.folder / "result.npy").unlink()
    return took


def bare_exchange(lab: Lab, link: SlowLink) -> None:
    """TCP, TLS, and the first words of HTTP/2, which the server answers with its own."""
    context = ssl.create_default_context(cafile=lab.folder / "state/certificate.pem")
    context.set_alpn_protocols(["h2"])
    # The only curve that gRPC 1.51 takes. Offering another first would cost a round trip.
    context.set_ecdh_curve("prime256v1")
    host, _, port = link.address.partition(":")
    with context.wrap_socket(socket.socket(), server_hostname=host) as secure:
        secure.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        secure.connect((host, int(port)))
        secure.sendall(b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n")
        if not secure.recv(1):
            raise RuntimeError("the server hung up")


def rows(_: Rig) -> Iterator[Row]:
    with (
        Lab() as lab,
        SlowLink(lab.address, ROUND_TRIP_MS) as slow,
        SlowLink(lab.address, 0) as quick,
    ):
        job = partial(by_cli, lab, lab.token("bench"))
        job(quick)
        far, near = Sample("", []), Sample("the same job with no delay", [])
        bare = Sample("TCP, TLS and one exchange", [])
        for _round in range(ROUNDS):
            far.values.append(job(slow))
            near.values.append(job(quick))
            bare.values.append(time_of(partial(bare_exchange, lab, slow)))
    # The least times, since this daemon is new and still tries its tools meanwhile.
    trips = (min(far.values) - min(near.values)) / ROUND_TRIP_MS
    target = Target(round(trips), f"round trips ({trips:.2f}), TCP and TLS included", most=4)
    work = f"a small job over a link of {ROUND_TRIP_MS} ms, CLI"
    yield Row(work, far, floors=[bare, near], targets=[target])
