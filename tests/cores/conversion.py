#!/usr/bin/env python3
"""`clhsm subscriber protect` and `rotate` on a real MongoDB, with no core. Usage: conversion.py BUILD"""
import json
import os
import subprocess
import sys

from lab import Lab, skip, wait_for
from sim import NETWORK, OSMOCOM, Sim


def check_vectors(lab, database, label, sims):
    lines = "".join(json.dumps(one, default=str) + "\n" for one in database.collection.find())
    answers = lab.run("subscriber", "vector", "--storage-key", label, "--network", NETWORK, "--sqn", "000000001000",
                      "--amf", "8000", given=lines).stdout
    vectors = {one["supi"]: one for one in map(json.loads, answers.splitlines())}
    for sim in sims:
        vector, sim.sqn = vectors[f"imsi-{sim.imsi}"], 0
        response, _ = sim.answer_5g(bytes.fromhex(vector["rand"]), bytes.fromhex(vector["autn"]))
        assert response.hex() == vector["xres_star"]


def try_database(lab, database):
    old, new = f"{database.core} old", f'{database.core} "$new"'
    for label in old, new:
        lab.clhsm("subscriber", "storage-key", "--label", label)
    assert "has no subscribers" in lab.run(*convert(database, "protect", old)).stderr
    op = os.urandom(16)
    sims = [Sim(number, op if number % 3 == 0 else None) for number in range(3000)]
    for sim in sims:
        database.add_plain(sim)
    secrets = [secret for sim in sims[::29] for secret in sim.secrets()]
    before = list(database.collection.find())
    sqn = database.sqn_of(sims[0])

    assert "would convert 3,000" in lab.clhsm(*convert(database, "protect", old, "--dry-run"))
    assert "no secret key with the label 'none such'" in lab.run(*convert(database, "protect", "none such")).stderr
    assert "3,000 plain" in lab.clhsm(*convert(database, "rotate", old))
    assert list(database.collection.find()) == before and lab.holds_any(database.core, secrets)

    # Killed once it has begun to write.
    with subprocess.Popen(lab.command(*convert(database, "protect", old)), env=lab.environment,
                          stdout=subprocess.DEVNULL) as first:
        wait_for(lambda: database.collection.find_one({"protectionParameterId": old}), "nothing is converted")
        first.kill()
    assert f"3,000 under '{old}'" in lab.clhsm(*convert(database, "protect", old))
    assert not lab.holds_any(database.core, secrets) and database.sqn_of(sims[0]) == sqn
    check_vectors(lab, database, old, sims)

    # A UDR that writes a whole document back undoes a conversion, and the next pass finds that.
    stale = database.collection.find_one({"_id": before[1]["_id"]})
    database.damage(sims[2])
    with subprocess.Popen(lab.command(*convert(database, "rotate", new)), env=lab.environment, text=True,
                          stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as rotation:
        wait_for(lambda: database.collection.find_one({"_id": stale["_id"], "protectionParameterId": new}), "no move")
        database.collection.replace_one({"_id": stale["_id"]}, stale)
        said = rotation.communicate()[0]
    assert rotation.returncode == 1 and f"'imsi-{sims[2].imsi}' is left as it is" in said, said
    assert f"2,999 under '{new}', 1 that cannot be converted" in said, said
    lab.clhsm("key", "delete", "--label", old, "--yes")
    check_vectors(lab, database, new, sims[:2] + sims[3:])


def try_addresses(lab):
    def protect(address):
        return lab.run("subscriber", "protect", "--storage-key", 'open5gs "$new"', "--from", "open5gs", address)

    lab.mongo.other.subscribers.insert_many([
        {"imsi": "1", "security": {"k": "12" * 15, "opc": "34" * 16}}, {"imsi": "2", "security": {"k": "12" * 16}},
        {"_id": {"odd": [1]}, "imsi": "3", "security": {"k": "12" * 16, "opc": "34" * 16}}, {"security": 5}])
    done = protect(f"{lab.uri}/other")
    assert done.returncode == 1 and "converted 1." in done.stdout and "3 that cannot" in done.stdout, done
    assert "security.k is no key in hex" in done.stderr and "no OP or OPc" in done.stderr and "1212" not in done.stderr
    refused = protect(f"mongodb://udr:hidden@127.0.0.1:{lab.port}/other").stderr
    assert "other users can read a password" in refused and "hidden" not in refused
    assert "names no database" in protect(lab.uri).stderr


if __name__ == "__main__":
    try:
        from databases import Free5gcDatabase, Open5gsDatabase, convert
    except ImportError:
        skip("pymongo is not installed")
    if not OSMOCOM:
        skip("libosmogsm is not installed")
    with Lab(sys.argv[1]) as whole:
        for kind in Open5gsDatabase, Free5gcDatabase:
            try_database(whole, kind(whole))
        try_addresses(whole)
