"""A lab's server: invites, tokens, TLS, administrators and the audit log."""

import json
import os
import re
import shutil
import socket
import stat
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from datetime import UTC, datetime

import numpy as np
import pytest
from cli import ADD100, ENDLESS, Cli, finish
from gpujobd import PATIENCE, Daemon, Lab, free_port, wait_for

pytestmark = pytest.mark.usefixtures("namespaces")


@pytest.fixture(scope="module")
def lab(namespaces):
    with Lab() as daemon:
        yield daemon
        assert daemon.stop() == 0, daemon.log()[-4000:]


@pytest.fixture
def laptop(unconnected):
    return Cli(unconnected.folder, "cpu", unconnected.variables)


def invite(lab, user, *options):
    return lab.administer("user", "add", user, *options).stdout.strip()


def audit(lab):
    return [json.loads(line) for line in (lab.folder / "state/audit.log").read_text().splitlines()]


def access(lab, user):
    rows = [re.split(" {2,}", row) for row in lab.administer("user", "list").stdout.splitlines()]
    return next(row[1:] for row in rows if row[0] == user)


def open_stream(lab, cli, user, job):
    """A `gpujob watch` whose call has reached the server, as the refusal of a second shows."""
    lab.administer("user", "set", user, "open_calls=1")
    watchers = [cli.start(f"watch {job}") for _ in range(2)]
    refused = wait_for("a refusal", lambda: [one for one in watchers if one.poll() is not None])[0]
    assert "limits.open_calls" in finish(refused, code=2).stderr
    watchers.remove(refused)
    return watchers[0]


@contextmanager
def tunnel(address, heard=None):
    """As `ssh -L` makes one. Gives its own address."""

    def pump(source, sink):
        with suppress(OSError):
            while data := source.recv(65536):
                if heard is not None:
                    heard.extend(data)
                sink.sendall(data)
            sink.shutdown(socket.SHUT_WR)

    def serve():
        with suppress(OSError):
            while True:
                near = listener.accept()[0]
                far = socket.create_connection(("127.0.0.1", int(address.split(":")[1])))
                for ends in ((near, far), (far, near)):
                    threading.Thread(target=pump, args=ends, daemon=True).start()

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=serve, daemon=True).start()
        yield f"localhost:{listener.getsockname()[1]}"
        listener.shutdown(socket.SHUT_RDWR)


def test_an_invite_works_once_and_its_secrets_stay_private(lab, laptop):
    text = invite(lab, "ada")
    assert re.fullmatch(r"gpujob_invite_[\w-]+", text, re.ASCII)
    assert access(lab, "ada") == ["invited", "weight=1"]
    assert "as ada" in laptop(f"login {text}").stdout
    assert laptop.run(ADD100)["user"] == "ada"
    assert access(lab, "ada")[0] == "active"

    kept = laptop.folder / "XDG_CONFIG_HOME/gpujob/servers.toml"
    assert stat.S_IMODE(kept.stat().st_mode) == 0o600
    assert "has been used" in laptop(f"login {text}", code=3).stderr
    assert laptop.run(ADD100)["user"] == "ada"
    for file in (lab.folder / "state").glob("*.*"):
        assert stat.S_IMODE(file.stat().st_mode) == 0o600, file
        assert b"gpujob_token_" not in file.read_bytes()


def test_of_many_who_race_for_one_invite_one_wins(lab, laptop):
    text = invite(lab, "racer")
    homes = [laptop.with_variables(XDG_CONFIG_HOME=str(laptop.folder / str(n))) for n in range(6)]
    with ThreadPoolExecutor() as pool:
        codes = [ran.returncode for ran in pool.map(lambda h: h(f"login {text}", None), homes)]
    assert sorted(codes) == [0, 3, 3, 3, 3, 3]


def test_an_invite_survives_mail_and_is_not_spent_by_a_failure(lab, laptop):
    text = invite(lab, "mailed")
    assert "cut short" in laptop(f"login {text[:-9]}", code=2).stderr
    dashed = f"login {text[:60]} -V_B --{'x' * 20} --name lab"
    assert "cut short" in laptop(dashed, code=2).stderr
    laptop.write("file", "")
    homeless = laptop.with_variables(XDG_CONFIG_HOME=str(laptop.folder / "file"))
    assert "cannot create" in homeless(f"login {text}", code=2).stderr
    assert "ssh -L" not in laptop(f"login {text} --server localhost:{free_port()}", code=3).stderr
    laptop(f"login '{text[:60]}\r\n' {text[60:]}")


def test_it_works_through_a_tunnel_that_learns_nothing(lab, laptop):
    heard = bytearray()
    with tunnel(lab.address, heard) as address:
        laptop(f"login {invite(lab, 'afar')} --server {address}")
        assert laptop.run(ADD100)["user"] == "afar"
    with tunnel(lab.address) as another:
        assert laptop.run(f"{ADD100} --server {another}")["user"] == "afar"
    assert len(heard) > 1000
    assert b"add100" not in heard


def test_logins_at_the_same_time_are_all_kept(lab, laptop):
    names = [f"twin{number}" for number in range(6)]
    lines = [f"login {invite(lab, name)} --name {name}" for name in names]
    for login in [laptop.start(line) for line in lines]:
        finish(login)
    assert [row.split()[0] for row in laptop("servers").stdout.splitlines()[1:]] == names


def test_several_servers_and_no_token_for_the_wrong_one(lab, laptop):
    with Lab() as other:
        laptop(f"login {invite(other, 'there')} --name other")
        laptop(f"login {invite(lab, 'here')} --name lab")
        assert laptop.run(ADD100)["user"] == "here"
        for name in ("other", other.address):
            assert laptop.run(f"{ADD100} --server {name}")["user"] == "there"
        with tunnel(other.address) as impostor:
            said = laptop(f"ls --server {impostor}", code=3).stderr
        assert "not the server that invited you" in said
        assert len(said.splitlines()) == 1
        assert "refused" not in [entry["action"] for entry in audit(other)]

        laptop("use other")
        assert laptop.run(ADD100)["user"] == "there"
        assert re.search(r"other .* there +yes", laptop("servers").stdout)
        for line in ("logout --server lab", "logout --local", "servers --local", "use lab --local"):
            assert "takes no --server or --local" in laptop(line, code=2).stderr
        laptop("logout")
        assert "you have lab" in laptop("ls --server other", code=2).stderr


def test_a_stranger_is_told_to_log_in(lab, laptop):
    assert "gpujob login" in laptop(f"ls --server {lab.address}", code=3).stderr
    assert "GPUJOB_TOKEN" in laptop.with_variables(GPUJOB_TOKEN="abc")("ls", code=2).stderr
    posing = laptop.with_variables(GPUJOB_TOKEN=lab.token("honest"), GPUJOB_USER="ada")
    assert "the token is honest's" in posing("ls", code=3).stderr


def test_a_loopback_port_needs_a_token_but_no_tls(laptop):
    daemon = Daemon()
    daemon.command[-1] = "127.0.0.1:0"
    with daemon:
        address = re.search(r"listening on (\S+)", daemon.log())[1]
        assert "needs a token" in laptop(f"ls --server {address}", code=3).stderr
        assert audit(daemon)[0]["action"] == "refused"
        text = invite(daemon, "ada")
        assert "is not sent" in laptop(f"login {text} --server gpu.invalid:1", code=2).stderr
        laptop(f"login {text}")
        assert laptop.run(ADD100)["user"] == "ada"


def test_users_see_their_own_and_an_administrator_all(lab, laptop):
    owner, other = (laptop.with_variables(GPUJOB_TOKEN=lab.token(name)) for name in ("own", "oth"))
    admin = laptop.with_variables(GPUJOB_TOKEN=lab.token("boss", "--admin"))
    large = "kernels/examples/add100.cu --block 8 data=iota:1e6 --save data=mine.npy"
    done, running = owner.run(large)["id"], owner.detach(ENDLESS)
    for line in (f"get {done}", f"fetch {done}", f"report {done}", f"cancel {running}"):
        assert "you have no job" in other(line, code=2).stderr
    assert done not in other("ls --all").stdout
    assert "administrator" in other("ls --everyone", code=3).stderr

    assert done not in admin("ls").stdout
    for option in ("--all", "--everyone"):
        assert re.search(f"{done} +own", admin(f"ls {option}").stdout)
    admin(f"fetch {done} --save data=theirs.npy")
    assert np.array_equal(laptop.load("theirs"), laptop.load("mine"))
    admin(f"cancel {running}", code=None)
    assert owner.get(running)["outcome"] == "CANCELLED"

    deeds = [(one.get("who"), one["action"], one.get("subject")) for one in audit(lab)]
    assert deeds.index(("own", "submit", running)) < deeds.index(("boss", "cancel", running))
    assert ("own", "submit", done) in deeds
    assert ("oth", "cancel", running) not in deeds


def test_an_administrator_is_told_why_a_job_with_anothers_uploads_cannot_be_rerun(lab, laptop):
    owner = laptop.with_variables(GPUJOB_TOKEN=lab.token("uploader"))
    admin = laptop.with_variables(GPUJOB_TOKEN=lab.token("repeater", "--admin"))
    assert admin.job(f"rerun {owner.run(ADD100)['id']}")["user"] == "repeater"
    laptop.save(x=np.arange(1_000_000, dtype=np.int32))
    large = owner.run("kernels/examples/add100.cu --block 8 data=x.npy")["id"]
    for option in ("", "--detach"):
        assert "inputs that uploader uploaded" in admin(f"rerun {large} {option}", code=2).stderr
    owner(f"rerun {large}")


def test_revocation_ends_open_streams_and_jobs_at_once(lab, laptop):
    user = laptop.with_variables(GPUJOB_TOKEN=lab.token("gone"))
    admin = laptop.with_variables(GPUJOB_TOKEN=lab.token("stays", "--admin"))
    lab.administer("user", "set", "gone", "admin=true")
    others, own = admin.detach(ENDLESS), user.detach(ENDLESS)
    watcher = open_stream(lab, user, "gone", others)

    lab.administer("user", "revoke", "gone")
    assert "revoked" in user("ls", code=3).stderr
    assert "revoked" in finish(watcher, code=3).stderr
    wait_for("the job's end", lambda: admin.get(own)["outcome"] == "CANCELLED")
    assert admin.get(others)["outcome"] == "OUTCOME_UNSPECIFIED"
    admin(f"cancel {others}", code=None)

    laptop(f"login {lab.administer('user', 'invite', 'gone').stdout}")
    assert own in laptop("ls").stdout
    user("ls", code=3)


def test_a_former_administrator_stops_hearing_of_others_jobs(lab, laptop):
    owner = laptop.with_variables(GPUJOB_TOKEN=lab.token("watched"))
    admin = laptop.with_variables(GPUJOB_TOKEN=lab.token("former", "--admin"))
    job = owner.detach(ENDLESS)
    watcher = open_stream(lab, admin, "former", job)
    lab.administer("user", "set", "former", "admin=false", "open_calls=default")
    assert "you have no job" in finish(watcher, code=2).stderr
    owner(f"cancel {job}", code=None)


def test_a_command_waits_out_the_limit_on_calls(lab, laptop):
    user = laptop.with_variables(GPUJOB_TOKEN=lab.token("hasty"))
    lab.administer("user", "set", "hasty", "calls_per_second=2")
    assert user.result("kernels/examples/add100.cu --block 8 data=iota:1e6", "data")[7] == 107
    assert user.result("kernels/examples/add100.cu --block 8 data=result.npy", "data")[7] == 207


def test_a_token_expires_under_an_open_stream_and_the_job_goes_on(lab, laptop):
    lasting = laptop.with_variables(GPUJOB_TOKEN=lab.token("brief"))
    job = lasting.detach(ENDLESS)
    token = lab.administer("user", "token", "brief", "--expires", "2s").stdout
    said = laptop.with_variables(GPUJOB_TOKEN=token)(f"watch {job}", code=3).stderr
    assert "your token expired at" in said
    assert lasting.get(job)["outcome"] == "OUTCOME_UNSPECIFIED"
    lasting(f"cancel {job}", code=None)

    year = datetime.now(UTC).year + 1
    laptop(f"login {invite(lab, 'term', '--expires', f'{year}-06-30')}")
    assert access(lab, "term")[0] == f"active until {year}-07-01 00:00:00 UTC"


def test_one_users_terms_change_without_a_restart(lab, laptop):
    user = laptop.with_variables(GPUJOB_TOKEN=lab.token("held"))
    lab.administer("user", "set", "held", "weight=0.5", "timeout_seconds=10")
    assert access(lab, "held")[1] == "weight=0.5 timeout_seconds=10"
    assert "limit" in user.refusal(f"{ADD100} --timeout 11")
    lab.administer("user", "set", "held", "timeout_seconds=default")
    user.run(f"{ADD100} --timeout 11")


@pytest.mark.parametrize(
    ("words", "code", "cause"),
    [
        ("user add", 2, "needs NAME"),
        ("user add new new", 2, "named twice"),
        ("user add new a/b", 2, "cannot be a user's name"),
        ("user add new --expires 2001-01-01", 2, "not in the future"),
        ("user add new --expires soon", 2, "such as 90d"),
        ("user revoke nobody", 1, "no user `nobody`"),
        ("user lsit", 2, "did you mean `user list`"),
        ("user list --admin", 2, "takes no --admin"),
        ("init --host again", 1, "exists already"),
    ],
)
def test_a_wrong_command_names_its_cause_and_changes_nothing(lab, words, code, cause):
    before = lab.administer("user", "list").stdout
    ran = lab.administer(*words.split(), code=code)
    assert cause in ran.stderr
    assert (ran.stdout, lab.administer("user", "list").stdout) == ("", before)


def test_users_are_added_and_revoked_while_it_is_stopped(laptop):
    lab = Lab()
    rows = lab.administer("user", "add", "a@lab.edu", "b").stdout.splitlines()
    invites = dict(row.split("\t") for row in rows)
    lab.administer("user", "revoke", "b")
    with lab:
        assert "revoked" in laptop(f"login {invites['b']}", code=3).stderr
        laptop(f"login {invites['a@lab.edu']}")
        lab.administer("drain")
        job = laptop.detach(ADD100)
        lab.stop()
        time.sleep(1)  # A revocation is timed to the second.
        lab.administer("user", "revoke", "a@lab.edu")
        again = lab.administer("user", "invite", "a@lab.edu").stdout
        lab.start()
        laptop(f"login {again}")
        laptop.job(f"watch {job}", "CANCELLED")
        assert laptop.run(ADD100)["user"] == "a@lab.edu"


@pytest.fixture
def certify(tmp_path):
    """Makes NAME.pem and NAME.key for 127.0.0.1, signed by ca.pem."""
    if not shutil.which("openssl"):
        pytest.skip("openssl is not installed")

    def make(name, *options):
        command = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj"]
        command += [f"/CN={name}", "-out", f"{name}.pem", "-keyout", f"{name}.key", *options]
        subprocess.run(command, cwd=tmp_path, check=True, capture_output=True, timeout=PATIENCE)
        return "--certificate", f"{tmp_path}/{name}.pem", "--key", f"{tmp_path}/{name}.key"

    make("ca")
    signed = ["-CA", "ca.pem", "-CAkey", "ca.key", "-addext", "subjectAltName=IP:127.0.0.1"]
    return lambda name: make(name, *signed)


def test_a_labs_own_certificate_is_known_by_its_key(certify, laptop):
    files = certify("own")
    with pytest.raises(RuntimeError, match="is not the key of"):
        Lab("", *files[:3], str(laptop.folder / "ca.key"))
    with Lab("", *files) as lab:
        assert laptop.with_variables(GPUJOB_TOKEN=lab.token("ada")).run(ADD100)["user"] == "ada"


def test_a_certificate_from_an_authority_may_be_renewed(certify, laptop, monkeypatch):
    authority = str(laptop.folder / "ca.pem")
    monkeypatch.setenv("SSL_CERT_FILE", authority)
    with Lab("", *certify("signed")) as lab:
        doubter = laptop.with_variables(GPUJOB_TOKEN=lab.token("ada"))
        assert "does not trust its signer" in doubter("ls", code=3).stderr
        lab.stop()
        certify("signed")
        lab.start()
        user = doubter.with_variables(GRPC_DEFAULT_SSL_ROOTS_FILE_PATH=authority)
        with tunnel(lab.address) as address:
            assert user.run(f"{ADD100} --server {address}")["user"] == "ada"


def test_root_leaves_another_accounts_state_to_that_account():
    if os.geteuid() != 0:
        pytest.skip("only root can act for another account")
    lab = Lab()
    lab.folder.chmod(0o755)
    (lab.folder / "state/audit.log").unlink()
    for path in (lab.folder / "state", *(lab.folder / "state").iterdir()):
        os.chown(path, 54321, 54321)
    invite(lab, "ada")
    assert {path.stat().st_uid for path in (lab.folder / "state").iterdir()} == {54321}
    assert audit(lab)[0]["action"] == "user add"
    shutil.rmtree(lab.folder)


def test_a_list_names_the_users_once_it_has_a_job_of_anothers(namespaces, laptop):
    with Lab() as lab:
        user = laptop.with_variables(GPUJOB_TOKEN=lab.token("ada"))
        admin = laptop.with_variables(GPUJOB_TOKEN=lab.token("boss", "--admin"))
        job = user.run(ADD100)["id"]
        assert re.search(f"{job} +ada", admin("ls --all").stdout)
        assert "USER" not in user("ls --all").stdout
