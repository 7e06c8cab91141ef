"""Logins, trust and the private daemon, all shared with the gpujob command."""

import json
import os
import re
import select
import signal
import socket
import socketserver
import stat
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import gpujob
import numpy as np
import pytest
from gpujob import _credential
from gpujobd import Lab, wait_for
from samples import STORE, leave, need, output_of, run_script

RUN = f"import gpujob; print(gpujob.run({STORE!r}, block=1, args=['out:1', 1]).id)"


@pytest.fixture(scope="module")
def lab(namespaces):
    with Lab() as lab:
        yield lab


def invite(lab, user):
    return re.search(r"gpujob_invite_\S+", lab.administer("user", "add", user).stdout)[0]


def altered(token, **fields):
    credential = _credential.parse("token", token)
    for name, value in fields.items():
        setattr(credential, name, value)
    return _credential.format_token(credential)


def test_a_login_here_serves_the_command_too(lab, home):
    text = invite(lab, "ada")
    assert gpujob.login(f"{text[:40]}\n{text[40:]}") == "ada"
    assert gpujob.describe().user == "ada"
    assert json.loads(output_of("gpujob", "devices", "--json"))["user"] == "ada"
    assert stat.S_IMODE((home / "gpujob/servers.toml").stat().st_mode) == 0o600
    with pytest.raises(gpujob.AccessError, match="invite"):
        gpujob.login(text)
    assert gpujob.Client().describe().user == "ada"


def test_the_commands_logins_and_variables_serve_here(lab, monkeypatch):
    output_of("gpujob", "login", invite(lab, "first"), "--name", "one")
    gpujob.login(lab.token("second"), name="two")
    assert gpujob.Client().describe().user == "second"
    monkeypatch.setenv("GPUJOB_TOKEN", lab.token("third"))
    assert gpujob.Client().describe().user == "third"
    assert gpujob.Client("one").describe().user == "first"
    with pytest.raises(gpujob.RequestError, match=r"no.* named `three`; you have one, two"):
        gpujob.Client("three").describe()


def test_logins_at_the_same_time_are_all_kept(lab):
    token, names = lab.token("busy"), [f"lab{number}" for number in range(8)]
    with ThreadPoolExecutor(len(names)) as pool:
        list(pool.map(lambda name: gpujob.login(token, name=name), names))
    assert re.findall(r"(?m)^lab\d", output_of("gpujob", "servers")) == names


def test_large_arrays_cross_tls_until_the_token_is_revoked(lab):
    x = np.random.default_rng(0).random(3_000_000, np.float32)
    with gpujob.Client(token=lab.token("brief")) as client:
        np.testing.assert_array_equal(leave(client, x)["x"], x)
        lab.administer("user", "revoke", "brief")
        with pytest.raises(gpujob.AccessError):
            wait_for("the revocation", lambda: not client.describe())


def test_a_token_goes_to_no_server_but_its_own(lab):
    token = lab.token("careful")
    with pytest.raises(gpujob.UnreachableError, match="not the server that invited you"):
        gpujob.Client(token=altered(token, key_digest=bytes(32))).describe()
    with pytest.raises(gpujob.UnreachableError, match="does not trust its signer"):
        gpujob.Client(token=altered(token, certified_name="localhost")).describe()
    with pytest.raises(gpujob.UnreachableError, match=r"gpujob\.login"):
        gpujob.Client(lab.address).describe()


def test_a_certificate_from_an_authority_is_trusted_by_its_key_or_its_signer(
    namespaces, tmp_path, monkeypatch
):
    new = [need("openssl"), "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-days", "2"]
    output_of(*new, "-subj", "/CN=authority", "-keyout", "ca.key", "-out", "ca.pem")
    signed = ["-CA", "ca.pem", "-CAkey", "ca.key", "-addext", "subjectAltName=DNS:lab.test"]
    output_of(*new, *signed, "-subj", "/CN=lab", "-keyout", "lab.key", "-out", "lab.pem")
    with Lab(
        "", "--certificate", str(tmp_path / "lab.pem"), "--key", str(tmp_path / "lab.key")
    ) as lab:
        token = lab.token("ada")
        assert gpujob.Client(token=token).describe().user == "ada"
        monkeypatch.delenv("GRPC_DEFAULT_SSL_ROOTS_FILE_PATH", raising=False)
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
        assert (
            gpujob.Client(token=altered(token, certified_name="lab.test")).describe().user == "ada"
        )
        with pytest.raises(gpujob.UnreachableError, match="for another name"):
            gpujob.Client(token=altered(token, certified_name="other.test")).describe()


class Proxy(socketserver.StreamRequestHandler):
    """Takes every host for this machine."""

    def handle(self):
        port = int(re.fullmatch(rb"CONNECT lab.test:(\d+) .*\n", self.rfile.readline())[1])
        while self.rfile.readline().strip():
            pass
        with socket.create_connection(("127.0.0.1", port)) as server, suppress(OSError):
            self.wfile.write(b"HTTP/1.0 200 OK\r\n\r\n")
            other = {server: self.connection, self.connection: server}
            while data := (end := select.select(other, [], [])[0][0]).recv(1 << 16):
                other[end].sendall(data)


def test_a_proxy_is_used_and_an_error_names_it(lab, monkeypatch):
    address, token = lab.address.replace("127.0.0.1", "lab.test"), lab.token("remote")
    with socketserver.TCPServer(("127.0.0.1", 0), Proxy) as proxy:
        monkeypatch.setenv("grpc_proxy", f"http://127.0.0.1:{proxy.server_address[1]}")
        monkeypatch.setenv("no_grpc_proxy", "")
        threading.Thread(target=proxy.handle_request, daemon=True).start()
        with gpujob.Client(address, token=token) as client:
            assert client.describe().user == "remote"
    with pytest.raises(gpujob.UnreachableError, match="through the proxy 127"):
        gpujob.Client(address, token=token).describe()


def test_a_damaged_file_of_logins_is_named_and_left_alone(lab, home):
    (home / "gpujob").mkdir()
    (home / "gpujob/servers.toml").write_text("default = \n")
    with pytest.raises(gpujob.RequestError, match=r"servers\.toml: .*line 1"):
        gpujob.login(invite(lab, "patient"))
    assert (home / "gpujob/servers.toml").read_text() == "default = \n"


def test_the_private_daemon_is_the_commands_and_comes_back(home):
    def stop():
        pid = int((home / "gpujob/local/daemon.started").read_text().split()[0])
        os.kill(pid, signal.SIGKILL)

    job_id = run_script(RUN).strip()
    try:
        assert job_id in output_of("gpujob", "ls")
        with gpujob.Client(local=True) as client:
            client.describe()
            stop()
            assert client.get(job_id).result().ok
    finally:
        stop()


def test_without_a_server_or_the_command_the_error_says_what_to_do(monkeypatch):
    monkeypatch.setenv("PATH", "")
    with pytest.raises(gpujob.UnreachableError, match=r"gpujob\.login\(INVITE\)"):
        gpujob.Client().describe()
