"""Runs the commands of the guides to remote work, rotation and TLS as they are written, against a group of two.

Phones register all through the rotation, and none may fail. They read their SIM's file and conceal with pyca's
cryptography. Usage: guides.py BUILD
"""
import hmac
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import threading
from pathlib import Path

from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey, X25519PublicKey
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes
from cryptography.hazmat.primitives.kdf.x963kdf import X963KDF

from lab import ROOT, Group, must, use_build, wait_for
from processes import clhsm

BUILD = Path(sys.argv[1]).resolve()
USER_PIN = "crypto-user-pin"


def blocks_of(guide):
    return re.findall(r"```sh\n(.*?)```", (ROOT / f"docs/guides/{guide}.md").read_text(), re.S)


def shell(group, block, variables):
    outcome = subprocess.run(["bash", "-euo", "pipefail", "-c", block], cwd=group.folder, env=os.environ | variables,
                             text=True, stdin=subprocess.DEVNULL, capture_output=True)
    assert outcome.returncode == 0, f"{block}{outcome.stdout}{outcome.stderr}"
    return outcome.stdout


def conceal(calc_info, number):
    """With the first key of EF.SUCI_Calc_Info, by TS 33.501's profile A."""
    keys = calc_info[2 + calc_info[1] + 2:]
    assert (calc_info[0], calc_info[2:4], keys[:2], keys[3:5]) == (0xa0, b"\x01\x01", b"\x80\x01", b"\x81\x20")
    own = X25519PrivateKey.generate()
    point = own.public_key().public_bytes_raw()
    secrets = X963KDF(hashes.SHA256(), 64, point).derive(own.exchange(X25519PublicKey.from_public_bytes(keys[5:37])))
    msin = bytes.fromhex(f"{number:010}"[::-1])[::-1]
    hidden = Cipher(algorithms.AES(secrets[:16]), modes.CTR(secrets[16:32])).encryptor().update(msin)
    return f"suci-0-001-01-0-1-{keys[2]}-{(point + hidden + hmac.digest(secrets[32:], hidden, 'sha256')[:8]).hex()}\n"


class Udm(threading.Thread):
    """It has the least role, and de-conceals its phones' SUCIs again and again."""

    def __init__(self, group, route, calc_info):
        super().__init__(daemon=True)
        self.sucis = [conceal(calc_info, number) for number in range(64)]
        self.rounds, self.faults, self.is_ending = 0, [], False
        self.process = subprocess.Popen(["clhsm", "suci", "decrypt", "--uri", f"pkcs11:?x-route={route}"], text=True,
                                        stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                                        env=os.environ | group.variables_for("udm") | {"CLHSM_PIN": USER_PIN})
        self.start()

    def run(self):
        while not self.is_ending and not self.faults:
            self.process.stdin.write("".join(self.sucis))
            self.process.stdin.flush()
            self.faults += [answer for number in range(len(self.sucis))
                            if (answer := self.process.stdout.readline()) != f"imsi-00101{number:010}\n"]
            self.rounds += 1
        self.process.communicate()

    def let_work(self):
        goal = self.rounds + 3
        wait_for(lambda: self.rounds >= goal or self.faults, "a UDM hangs")
        assert not self.faults, self.faults[0]

    def update_sims(self, calc_info):
        for first in range(0, len(self.sucis), 32):
            self.sucis[first:first + 32] = [conceal(calc_info, number) for number in range(first, first + 32)]
            self.let_work()


def follow_remote(group):
    for block in blocks_of("remote"):
        block = re.sub(r"hsm(\d).example:1792", lambda found: group.members[int(found[1]) - 1].address, block)
        is_local = block.startswith("# on the primary")
        shell(group, block, {"CLHSM_HOME": str(group.primary.home)} if is_local else
              {"CLHSM_HOME": str(group.folder / "rebuilt")} if block.startswith("# on a new") else
              group.variables_for("ops") | {"CLHSM_NEW_PIN": USER_PIN, "CLHSM_KEY_PASSPHRASE": "recovery words"})
        if is_local:
            wait_for(lambda: all("ops" in must(one.home, "client", "list") for one in group.members), "ops is unknown")


def follow_rotation(group):
    admin = group.variables_for("ops") | {"CLHSM_KEY_PASSPHRASE": "recovery words"}
    other = {"CLHSM_HOME": str(group.folder / "other")}
    must(other["CLHSM_HOME"], "init", "--label", "core")
    shell(group, "clhsm key public --hn-id 1 --format calc-info > calc-info.hex", admin)

    def sim_file():
        return bytes.fromhex((group.folder / "calc-info.hex").read_text())
    on_sims = sim_file()
    udms = [Udm(group, route, on_sims) for route in ("batch", "ecies")]
    for block in blocks_of("rotation"):
        shell(group, block, other if block.startswith("# on the other HSM") else admin)
        for udm in udms:
            udm.update_sims(sim_file()) if sim_file() != on_sims else udm.let_work()
        on_sims = sim_file()
    for udm in udms:
        udm.is_ending = True
        udm.join()
        assert not udm.faults and udm.process.returncode == 0

    (key,) = json.loads(shell(group, "clhsm key list --json", admin))
    assert (key["hn_id"], key["label"], key["refused"]) == (2, "2031", 0) and key["good"] > 0, key
    assert shell(group, f"echo {conceal(on_sims, 7).strip()} | clhsm suci decrypt", other) == "imsi-001010000000007\n"
    print(f"{sum(udm.rounds * len(udm.sucis) for udm in udms):,} SUCIs went through the rotation, and none failed.")


def follow_tls(group):
    variables = group.variables_for("ops") | {"PKCS11_MODULE_PATH": str(BUILD / "lib/libclhsm.so")}
    if subprocess.run(["openssl", "engine", "pkcs11"], capture_output=True).returncode != 0:
        return print("SKIPPED: the guide to TLS, since OpenSSL has no pkcs11 engine")
    (group.folder / "user.pin").write_text(USER_PIN)
    shutil.copy(group.folder / "udm.pem", group.folder / "web.pem")
    script = re.sub(r"export PKCS11_MODULE_PATH=\S+", "", "".join(blocks_of("tls")))
    script = re.sub(r"-(accept|connect) \S+", "-unix tls.socket", script)
    script = re.sub("(?=openssl s_client)", "until [ -S tls.socket ]; do kill -0 $!; sleep 0.1; done\n", script)
    assert "Verification: OK" in shell(group, f"trap 'kill $!' EXIT\n{script}", variables)


if __name__ == "__main__":
    use_build(BUILD)
    with tempfile.TemporaryDirectory() as scratch:
        pair = Group(Path(scratch) / "group", 2)
        for one in pair.members:
            one.command[-1] = "900"  # its lease, in seconds
        try:
            must(pair.primary.home, "init", "--label", "core")
            must(pair.primary.home, "key", "generate", "--hn-id", 1, "--profile", "A")
            pair.issue("first")
            pair.start()
            wait_for(lambda: clhsm(pair.primary.home, "status").returncode == 0, "the status is not good")
            follow_remote(pair)
            follow_rotation(pair)
            follow_tls(pair)
        finally:
            pair.end()
