#!/usr/bin/env python3
"""Takes SIMs from a vendor's file to authenticated phones, through real cores and their real database, on loopback."""
import argparse
import os
import shutil
import statistics
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from functools import reduce
from pathlib import Path

import mme
from bson import json_util
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes
from daemons import FROM_AUSF, Free5gc, Open5gs, call, find, rate_of
from databases import convert
from lab import Lab, skip, wait_for
from sim import NETWORK, OSMOCOM, OutOfStep, Sim


def say(text):
    print(f"  {text}", flush=True)


class Phone:
    def __init__(self, core, sim, identity=None):
        self.core, self.sim = core, sim
        self.suci = identity or core.lab.clhsm("suci", "encrypt", "--hn-id", 1, "--mnc-digits", 2,
                                               given=sim.imsi).strip()
        self.resynchronisations = 0

    def ask(self, **more):
        return call("POST", f"{self.core.address('ausf')}/nausf-auth/v1/ue-authentications",
                    {"supiOrSuci": self.suci, "servingNetworkName": NETWORK, **more})

    def challenge_in(self, answer):
        status, context = answer
        assert status == 201, answer
        return bytes.fromhex(context["5gAuthData"]["rand"]), bytes.fromhex(context["5gAuthData"]["autn"])

    def authenticate(self):
        answer = self.ask()
        try:
            response, kseaf = self.sim.answer_5g(*self.challenge_in(answer))
        except OutOfStep as refusal:
            self.resynchronisations += 1
            answer = self.ask(resynchronizationInfo={"rand": self.challenge_in(answer)[0].hex(),
                                                     "auts": refusal.args[0].hex()})
            response, kseaf = self.sim.answer_5g(*self.challenge_in(answer))
        link = answer[1]["_links"]["5g-aka"]
        address = (link[0] if isinstance(link, list) else link)["href"]
        status, verdict = call("PUT", address, {"resStar": response.hex()})
        assert (status, verdict.get("authResult")) == (200, "AUTHENTICATION_SUCCESS"), verdict
        assert (verdict["supi"], verdict["kseaf"].lower()) == (f"imsi-{self.sim.imsi}", kseaf.hex())


def while_authenticating(phones, *command):
    """Returns how many authentications ran beside the command. None may fail."""
    done = threading.Event()

    def go_on():
        count = 0
        while not done.is_set():
            phones[count % len(phones)].authenticate()
            count += 1
        return count

    with ThreadPoolExecutor() as pool:
        load = pool.submit(go_on)
        try:
            phones[0].core.lab.clhsm(*command)
        finally:
            done.set()
        return load.result()


def deliver(lab, database, sims, label):
    """As a vendor does, with pySim's encryption."""
    components = [os.urandom(16) for _ in range(3)]
    key = algorithms.AES(bytes(reduce(int.__xor__, column) for column in zip(*components)))
    for number, component in enumerate(components):
        (lab.folder / f"component{number}").write_text(component.hex())
    lab.clhsm("subscriber", "transport-key", "--label", "vendor", "--type", "aes-128", "--check-value",
              Cipher(key, modes.ECB()).encryptor().update(bytes(16))[:3].hex(),
              *(f"--component-file=component{number}" for number in range(3)))

    def hidden(secret):
        return Cipher(key, modes.CBC(b"\x23" * 16)).encryptor().update(secret).hex() if secret else ""

    rows = "".join(f"{sim.imsi},{hidden(sim.ki)},{hidden(sim.op)},{hidden(not sim.op and sim.opc)}\n" for sim in sims)
    records = lab.clhsm("subscriber", "import", "--storage-key", label, "--transport-key", "vendor", "--transport-mode",
                        "pysim", "--format", database.core, "-", given="IMSI,KI,OP,OPC\n" + rows)
    if loader := shutil.which("mongoimport", path=Path(lab.mongod).parent):
        subprocess.run([loader, "--quiet", f"--uri={lab.uri}/{database.core}", "-c", database.collection.name],
                       input=records, text=True, check=True)
    else:
        database.collection.insert_many(map(json_util.loads, records.splitlines()))


def attach(peer, sim):
    """Returns whether it took a resynchronisation."""
    code, answer = peer.vector_for(sim)
    assert code == 2001, code
    try:
        assert sim.answer_eps(answer[mme.RAND], answer[mme.AUTN]) == (answer[mme.XRES], answer[mme.KASME])
        return False
    except OutOfStep as refusal:
        auts = refusal.args[0]
        assert peer.vector_for(sim, answer[mme.RAND] + auts[:-1] + bytes([auts[-1] ^ 1]))[0] == 4181
        code, answer = peer.vector_for(sim, answer[mme.RAND] + auts)
        assert sim.answer_eps(answer[mme.RAND], answer[mme.AUTN]) == (answer[mme.XRES], answer[mme.KASME])
        return True


def try_outage(lab, core, database, phone, peer):
    phone.sim.sqn += 1 << 20
    rand, autn = phone.challenge_in(phone.ask())
    try:
        phone.sim.challenge(rand, autn)
        raise AssertionError("the SIM takes an old SQN")
    except OutOfStep as refusal:
        resynchronisation = {"rand": rand.hex(), "auts": refusal.args[0].hex()}
    sqn = database.sqn_of(phone.sim)
    lab.stop_hsm()
    # A SUPI needs no token, so that these fail for the vector alone.
    address = f"{core.address('udm')}/nudm-ueau/v1/imsi-{phone.sim.imsi}/security-information/generate-auth-data"
    for more in {"resynchronizationInfo": resynchronisation}, {}:
        answer = call("POST", address, {**FROM_AUSF, **more})
        assert answer[0] == core.when_away and "authenticationVector" not in answer[1], answer
    assert phone.ask()[0] == core.when_away
    assert not peer or peer.vector_for(phone.sim)[0] == 4181
    assert database.sqn_of(phone.sim) == sqn
    lab.start_hsm()
    wait_for(lambda: phone.ask()[0] == 201, "the UDM does not come back")
    phone.authenticate()
    say(f"With the HSM stopped, requests get {core.when_away} and SQN stays. Once it is back, the phone authenticates.")


def start(lab, kind, folders, is_served=True):
    lab.clhsm("key", "generate", "--hn-id", 1, "--profile", "A")
    for label in "first", "second":
        lab.clhsm("subscriber", "storage-key", "--label", label, *(["--quintets"] if kind is Open5gs else []))
    (lab.folder / "pin").write_text("udm's pin")
    lab.clhsm("pin", "set", "--role", "user", "--new-pin-file", "pin")
    client = lab.folder / "client"
    client.mkdir()
    (client / "clhsm.toml").write_text("[client]\ntimeout_ms = 2000\n")
    served = {"CLHSM_SERVER": lab.start_hsm(), "CLHSM_HOME": str(client)} if is_served else {}
    return kind(lab, folders, {**served, "CLHSM_PIN": "",
                               "CLHSM_SIDF_URI": f"pkcs11:token=core?x-role=user&pin-source={lab.folder}/pin"})


def try_core(lab, kind, folders):
    database = kind.Database(lab)
    core = start(lab, kind, folders)
    op = os.urandom(16)
    old, new = ([Sim(number, op if number % 2 else None) for number in range(first, first + 500)] for first in (0, 500))
    for sim in old:
        database.add_plain(sim)
    phones = [Phone(core, sim) for sim in old[:4] + new[:4]]
    wait_for(lambda: phones[0].ask()[0] == 201, "the core does not serve")
    phones[0].authenticate()
    say(f"With a plain Ki in the database, {phones[0].suci[:40]}... is authenticated as imsi-{old[0].imsi}.")

    deliver(lab, database, new, "first")
    for phone in phones:
        phone.authenticate()
    say("500 SIMs came encrypted under a transport key. Osmocom's SIM accepts their vectors, and those of plain keys.")

    secrets = [secret for sim in old + new for secret in sim.secrets()]
    assert lab.holds_any(database.core, secrets)
    count = while_authenticating(phones, *convert(database, "protect", "first"))
    assert not lab.holds_any(database.core, secrets)
    say(f"`protect` ran beside {count} authentications. A dump of the database now holds no Ki, OP or OPc.")

    for phone in phones:
        assert phone.resynchronisations == 0
        phone.sim.sqn += 1 << 30
        phone.authenticate()
        assert phone.resynchronisations == 1 and database.sqn_of(phone.sim) > 1 << 30
    rand, _ = phones[0].challenge_in(phones[0].ask())
    forged = phones[0].ask(resynchronizationInfo={"rand": rand.hex(), "auts": "00" * 14})
    assert 400 <= forged[0] < 500, forged
    say("SIMs that are far ahead resynchronise, and a forged AUTS is refused.")

    count = while_authenticating(phones, *convert(database, "rotate", "second"))
    lab.clhsm("key", "delete", "--label", "first", "--yes")
    for phone in phones:
        phone.authenticate()
    say(f"`rotate` ran beside {count} authentications. The old storage key is destroyed, and all still authenticate.")

    peer = None
    if kind is Open5gs and find(folders, "open5gs-hssd"):
        core.start_hss()
        peer = mme.Mme(core.ports["hss"])
        late = Sim(1000)
        database.add_plain(late)
        for sim in old[10], new[10], new[11], late:
            assert not attach(peer, sim)
            sim.sqn += 1 << 30
            assert attach(peer, sim)
        say("The HSS gives LTE vectors for wrapped and plain keys, and resynchronises.")
    try_outage(lab, core, database, phones[0], peer)
    database.damage(phones[1].sim)
    assert phones[1].ask()[0] == 500
    logs = b"".join(log.read_bytes() for log in lab.folder.glob("*.log")).lower()
    assert not any(secret.hex().encode() in logs for secret in secrets)
    say("A damaged record gets 500, and no log holds a key.")


def measure(lab, kind, folders, is_served):
    database = kind.Database(lab)
    plain, wrapped = ([Sim(number) for number in range(first, first + 500)] for first in (0, 500))
    pairs = [(kind(lab, folders, None), plain), (start(lab, kind, folders, is_served), wrapped)]
    for sim in wrapped:
        database.add_plain(sim)
    lab.clhsm(*convert(database, "protect", "first"))
    for sim in plain:
        database.add_plain(sim)
    for core, sims in pairs:
        wait_for(lambda: Phone(core, sims[0], f"imsi-{sims[0].imsi}").ask()[0] == 201, "the core does not serve")
    for function in "ausf", "udm":
        count = round(min(rate_of(core, function, sims[:8], 100) for core, sims in pairs) / 8)
        rates = [[], []]
        for turn in range(40):
            which = (turn + turn // 2) % 2
            core, sims = pairs[which]
            rates[which].append(rate_of(core, function, sims[8 * (turn // 2):][:8], count))
        low, middle, high = statistics.quantiles([100 * ours / theirs for theirs, ours in zip(*rates)])
        say(f"At the {function.upper()}, {'through clhsmd' if is_served else 'with the module in the UDM'}: "
            f"{statistics.median(rates[1]):,.0f} a second against {statistics.median(rates[0]):,.0f} with plain keys, "
            f"or {middle:.1f}% (quartiles {low:.1f} and {high:.1f}).")
    say(f"{pairs[1][0].refusals} requests were refused and sent again, and {pairs[0][0].refusals} with plain keys.")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", help="clhsm's build folder")
    parser.add_argument("folders", nargs="*", type=Path, help="that hold Open5GS's or free5GC's programs, at any depth")
    parser.add_argument("--rates", action="store_true", help="compare each core's rate with wrapped and plain keys")
    options = parser.parse_args()
    folders = [folder.resolve() for folder in options.folders]
    kinds = [kind for kind in (Open5gs, Free5gc) if find(folders, kind.sign)]
    if not kinds:
        skip("no folder was given that holds open5gs-udmd, or free5GC's udm")
    if not OSMOCOM or not shutil.which("curl"):
        skip("curl or libosmogsm is not installed")
    for kind in kinds:
        print(kind.name, flush=True)
        for is_served in (False, True) if options.rates else (True,):
            with Lab(options.build) as lab:
                if options.rates:
                    measure(lab, kind, folders, is_served)
                else:
                    try_core(lab, kind, folders)


if __name__ == "__main__":
    main()
