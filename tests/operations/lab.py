"""Groups of servers on loopback, for the trials in this folder."""
import os
import sys
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT / "tests/network/chaos"))
from links import Links  # noqa: E402
from processes import Member, clhsm  # noqa: E402

PINS = {"CLHSM_PIN": "officer-pin", "CLHSM_SO_PIN": "security-pin", "CLHSM_BACKUP_PASSPHRASE": "a long passphrase"}


def use_build(build):
    os.environ.update(PINS, PATH=f"{build}/bin:{os.environ['PATH']}", CLHSM_SERVER="", CLHSM_DEVICE="native")


def must(home, *words):
    outcome = clhsm(home, *words)
    assert outcome.returncode == 0, f"{words}: {outcome.stdout}"
    return outcome.stdout


def wait_for(condition, fault, seconds=120):
    limit = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < limit, fault() if callable(fault) else fault
        time.sleep(0.2)


class Group:
    """The first member is the primary, and the caller fills its home."""

    def __init__(self, folder, size):
        folder.mkdir()
        self.folder, self.links = folder, Links()
        self.members = [Member(folder, f"hsm{number + 1}", self.links) for number in range(size)]
        self.primary = self.members[0]
        self.servers = ",".join(member.address for member in self.members)

    def start(self):
        self.primary.start()
        for member in self.members[1:]:
            member.home.mkdir()
            must(self.primary.home, "client", "issue", "--member", member.name, "--out", member.home / "member.pem")
            member.role = ["--primary", self.primary.address]
            member.start()
        self.wait_until_well()

    def wait_until_well(self):
        def is_well(metrics):
            heard = sum(value for name, value in metrics.items() if name.startswith("clhsm_member_reachable"))
            return metrics.get("clhsm_serving") and metrics["clhsm_in_step"] and heard == len(self.members) - 1
        wait_for(lambda: all(is_well(member.metrics()) for member in self.members), f"{self.folder.name} is not well")

    def variables_for(self, client):
        return {"CLHSM_HOME": str(self.folder / "afar"), "CLHSM_SERVER": self.servers,
                "CLHSM_CLIENT_CERT": str(self.folder / f"{client}.pem")}

    def issue(self, client, *options):
        must(self.primary.home, "client", "issue", client, "--out", self.folder / f"{client}.pem", *options)

    def end(self):
        self.links.is_closed = True
        for member in self.members:
            member.end()
