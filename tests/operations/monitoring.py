"""Causes each state that needs a person, in a group of its own, and waits for a real Prometheus to raise its alert.

Usage: monitoring.py BUILD [--real-time]. Without that option, the rules wait for a second in place of minutes.
"""
import fcntl
import json
import os
import re
import resource
import shutil
import sqlite3
import subprocess
import sys
import tempfile
import traceback
import urllib.parse
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from pathlib import Path

from lab import ROOT, Group, must, use_build, wait_for
from processes import clhsm, reserve_port

BUILD = Path(sys.argv[1]).resolve()
IS_IN_REAL_TIME = "--real-time" in sys.argv
RULES = ROOT / "deploy/monitoring/alerts.yaml"
SUCI = (ROOT / "examples/sucis.txt").read_text().splitlines()[1] + "\n"
CAUSES = {}


def cause(size=1):
    return lambda function: CAUSES.setdefault(function, size)


class Prometheus:
    def __init__(self, folder, groups):
        rules = RULES.read_text()
        (folder / "alerts.yaml").write_text(rules if IS_IN_REAL_TIME else re.sub(r"for: \d+m", "for: 1s", rules))
        jobs = [{"job_name": group.job, "static_configs": [
            {"targets": [f"127.0.0.1:{member.metrics_port}" for member in group.members]}]} for group in groups]
        (folder / "prometheus.yaml").write_text(json.dumps({
            "global": {"scrape_interval": "1s", "evaluation_interval": "1s"}, "rule_files": ["alerts.yaml"],
            "scrape_configs": jobs}))
        self.holder = reserve_port()
        self.address = f"127.0.0.1:{self.holder.getsockname()[1]}"
        self.process = subprocess.Popen(["prometheus", "--config.file=prometheus.yaml", "--storage.tsdb.path=data",
                                         f"--web.listen-address={self.address}", "--log.level=error"], cwd=folder)

    def query(self, expression):
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        address = f"http://{self.address}/api/v1/query?{urllib.parse.urlencode({'query': expression})}"
        with suppress(OSError), direct.open(address, timeout=30) as page:
            return [series["metric"] for series in json.load(page)["data"]["result"]]
        return []


class Watched(Group):
    def __init__(self, folder, function, size, template):
        super().__init__(folder / function.__name__, size)
        self.job, self.prometheus, self.seen = f"clhsm-{function.__name__}", None, set()
        shutil.copytree(template, self.primary.home)
        shutil.copy(template.with_name("udm.pem"), self.folder)
        for member in self.members:
            member.command[-1] = "8"  # its lease, in seconds
            member.command[:0] = ["sh", "-c", 'trap "" XFSZ; exec "$@"', "sh"]

    def firing(self):
        return self.prometheus.query(f'ALERTS{{job="{self.job}", alertstate="firing"}}')

    def expect(self, name, meanwhile=lambda: None, **labels):
        def has_fired():
            meanwhile()
            return any((labels | {"alertname": name}).items() <= alert.items() for alert in self.firing())
        wait_for(has_fired, lambda: f"{self.job} lacks {name} {labels}: {self.firing()}",
                 900 if IS_IN_REAL_TIME else 120)
        self.seen |= {name, *labels.values()}

    def expect_silence(self):
        up = f'clhsm_serving{{job="{self.job}"}} == 1'
        wait_for(lambda: len(self.prometheus.query(up)) == len(self.members) and not self.firing(),
                 lambda: f"{self.job} is not silent: {self.firing()}")

    def local(self, *words, member=None):
        return must((member or self.primary).home, *words)

    def decrypt(self, sucis, **variables):
        return subprocess.run(["clhsm", "suci", "decrypt"], input=sucis, text=True, capture_output=True,
                              env=os.environ | self.variables_for("udm") | variables).stdout

    def part(self, member):
        self.links.cuts.update({frozenset((member.name, other.name)): True for other in self.members})

    def empty(self, member):
        member.kill()
        for file in [*member.home.glob("store.db*"), member.home / "clients.json"]:
            file.unlink()
        member.start()


@cause(3)
def lost_primary(group):
    group.primary.kill()
    for name in "ClhsmDown", "ClhsmNoPrimary", "ClhsmMemberUnreachable", "ClhsmLagging":
        group.expect(name)
    group.expect("ClhsmNotServing", state="cut-off")
    group.local("member", "promote", member=group.members[1])
    group.primary.start()
    group.expect_silence()


@cause(2)
def split(group):
    old, new = group.members
    group.part(old)
    group.local("member", "promote", member=new)
    group.expect("ClhsmTwoPrimaries")
    for number, member in enumerate(group.members):
        group.local("key", "generate", "--hn-id", 7 + number, "--profile", "A", member=member)
    group.links.cuts.clear()
    group.expect("ClhsmMemberDiverged")
    group.expect("ClhsmNotServing", state="diverged")
    group.empty(old)
    group.expect_silence()


@cause(2)
def restored_primary(group):
    older = (group.primary.home / "store.db").read_bytes()
    group.local("key", "generate", "--hn-id", 7, "--profile", "A")
    wait_for(lambda: "key 7" in clhsm(group.members[1].home, "audit", "show").stdout and
             "key 7" in clhsm(group.members[1].home, "key", "list").stdout, "the key does not reach the member")
    group.primary.kill()
    (group.primary.home / "store.db").write_bytes(older)
    group.primary.start()
    group.expect("ClhsmNotServing", state="behind")
    group.local("member", "promote")
    group.wait_until_well()


@cause(2)
def rebuilt_then_revoked_member(group):
    member = group.members[1]
    wait_for((member.home / "authority.pem").exists, "the member never gets the authority")
    member.kill()
    (member.home / "authority.pem").unlink()
    member.start()
    group.expect("ClhsmNoAuthority")
    group.local("client", "revoke", member.name)
    group.expect("ClhsmNotServing", state="revoked")


@cause()
def lost_changes(group):
    store = group.primary.home / "store.db"
    shutil.copy(store, group.folder / "older")
    group.local("key", "generate", "--hn-id", 7, "--profile", "A")
    assert group.decrypt(SUCI).startswith("imsi")
    wait_for(lambda: any("uses" in name for name in group.primary.metrics()), "the store is not read")
    os.replace(group.folder / "older", store)
    group.expect("ClhsmChangesLost")


@cause()
def store_faults(group):
    group.primary.lock_store()
    group.expect("ClhsmNotServing", state="store-locked")
    group.primary.release_store()
    group.expect_silence()
    (group.primary.home / "store.db").unlink()
    group.expect("ClhsmNotServing", state="store-damaged")
    group.primary.start()
    group.expect("ClhsmNotServing", state="empty")


@cause()
def full_disk(group):
    limits = resource.prlimit(group.primary.process.pid, resource.RLIMIT_FSIZE, (0, resource.RLIM_INFINITY))
    assert group.decrypt(SUCI).startswith("imsi")
    group.expect("ClhsmStoreNotWritable")
    resource.prlimit(group.primary.process.pid, resource.RLIMIT_FSIZE, limits)
    group.expect_silence()


@cause()
def stuck_log(group):
    group.primary.kill()
    reader, writer = os.pipe()
    os.write(writer, bytes(fcntl.fcntl(writer, fcntl.F_GETPIPE_SZ)))
    group.primary.process = subprocess.Popen(group.primary.command, stderr=writer,
                                             env=os.environ | {"CLHSM_HOME": str(group.primary.home)})
    group.expect("ClhsmLogStuck")
    os.read(reader, 1 << 20)
    group.expect_silence()


@cause()
def failed_device(group):
    group.primary.command[:0] = ["env", f"LD_PRELOAD={BUILD}/lib/libpretend-gpu.so", "PRETEND_GPU=unbuildable",
                                 "CLHSM_DEVICE=auto", f"CLHSM_CACHE={group.folder}/cache"]
    group.primary.start()

    def work_until_it_is_tried():
        if not any(name.startswith("clhsm_device_healthy") for name in group.primary.metrics()):
            assert set(group.decrypt(SUCI * 50000).splitlines()) == {"imsi-274012001002086"}
    group.expect("ClhsmDeviceSetAside", work_until_it_is_tried)


@cause()
def too_many_sessions(group):
    group.primary.command += ["--sessions", "1"]
    group.primary.start()
    with subprocess.Popen(["clhsm", "suci", "decrypt"], stdin=subprocess.PIPE, stdout=subprocess.DEVNULL,
                          stderr=subprocess.DEVNULL, env=os.environ | group.variables_for("udm")):
        group.expect("ClhsmOverloaded", lambda: group.decrypt(SUCI), reason="sessions")


@cause()
def access(group):
    group.local("partition", "policy", "--attempts", 1)
    group.decrypt(SUCI, CLHSM_PIN="wrong-pin")
    group.decrypt(SUCI, CLHSM_PIN="wrong-pin", CLHSM_SERVER="", CLHSM_HOME=str(group.primary.home))
    group.issue("short", "--days", 20)
    group.expect("ClhsmClientLockedOut")
    group.expect("ClhsmRoleLockedOut", role="officer")
    group.expect("ClhsmCertificateExpiring", kind="client")
    group.local("pin", "unlock", "--role", "officer")
    group.local("client", "revoke", "short")
    group.expect_silence()


@cause()
def audit_faults(group):
    (group.primary.home / "clhsm.toml").write_text(f"[audit]\nsyslog = '{group.folder}/absent'\n")
    group.decrypt(SUCI, CLHSM_PIN="wrong-pin")
    group.expect("ClhsmSyslogLosesEntries")
    with closing(sqlite3.connect(group.primary.home / "store.db", timeout=30)) as store, store:
        store.execute("DELETE FROM audit WHERE event = 'login-failed'")
    group.local("key", "generate", "--hn-id", 7, "--profile", "A")
    group.expect("ClhsmAuditLogBroken")


@cause(2)
def failing_sucis(group):
    mixed = SUCI * 912 + (SUCI[:-3] + "00\n") * 294 + SUCI.replace("-1-1-", "-1-9-") * 294
    group.expect("ClhsmSucisFailing", lambda: group.decrypt(mixed))
    group.local("key", "suspend", "--hn-id", 1)
    group.expect("ClhsmRefusedKeyWanted", lambda: group.decrypt(SUCI), hn_id="1")


def run(function, group):
    group.start()
    group.expect_silence()
    function(group)


def check_dashboard(prometheus):
    for panel in json.loads((RULES.parent / "dashboard.json").read_text())["panels"]:
        job = "clhsm-failed_device" if "device" in panel["title"] else "clhsm-failing_sucis"
        expression = panel["targets"][0]["expr"].replace("$job", job).replace("$__rate_interval", "1h")
        assert prometheus.query(expression), f"the panel {panel['title']} shows nothing"


def main(folder):
    subprocess.run(["promtool", "test", "rules", Path(__file__).with_name("alerts_test.yaml")], check=True)
    template = folder / "template"
    must(template, "init", "--label", "core")
    must(template, "key", "import", "--hn-id", 1, "--profile", "A", ROOT / "examples/profile-a.key")
    must(template, "client", "issue", "udm", "--out", folder / "udm.pem")
    groups = {function: Watched(folder, function, size, template) for function, size in CAUSES.items()}
    prometheus = Prometheus(folder, groups.values())
    try:
        for group in groups.values():
            group.prometheus = prometheus
        with ThreadPoolExecutor(len(groups)) as pool:
            runs = [pool.submit(run, *pair) for pair in groups.items()]
        for fault in (faults := [one.exception() for one in runs if one.exception()]):
            traceback.print_exception(fault)
        assert not faults
        check_dashboard(prometheus)
    finally:
        prometheus.process.kill()
        for group in groups.values():
            group.end()
    alerts = set(re.findall(r"alert: (\w+)", RULES.read_text()))
    assert not (silent := alerts.difference(*(group.seen for group in groups.values()))), f"nothing causes {silent}"
    guide = (ROOT / "docs/guides/monitoring.md").read_text()
    assert not (unexplained := [name for name in alerts if f"`{name}`" not in guide]), unexplained
    print(f"All {len(alerts)} alerts have fired.")


if __name__ == "__main__":
    use_build(BUILD)
    os.environ["PATH"] = f"{BUILD}/prometheus/usr/bin:{os.environ['PATH']}"
    if not shutil.which("prometheus") or not shutil.which("promtool"):
        print("SKIPPED: Prometheus is not installed")
        sys.exit(77)
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
