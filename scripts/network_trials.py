#!/usr/bin/env python3
"""Measures clhsmd under failures, a crowd, a busy writer and a long history, over mutual TLS on loopback.

The programs must be on the path. It works in a temporary folder, prints JSON, and exits with 1 at a failed request or
a wrong answer.
"""
import argparse
import json
import os
import random
import re
import resource
import shutil
import signal
import socket
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import threading
import time
import urllib.request
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any, Callable

PIPE = subprocess.PIPE
WRITER = Path(__file__).resolve().parents[1] / "tests/network/chaos/client.py"


def clhsm(*words: str, given: str = "") -> str:
    return subprocess.run(["clhsm", *words], input=given, stdout=PIPE, text=True, check=True).stdout


def free_address() -> str:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return f"127.0.0.1:{probe.getsockname()[1]}"


def start(stack: ExitStack, words: list[str], **variables: str) -> "subprocess.Popen[str]":
    process = stack.enter_context(subprocess.Popen(words, env=os.environ | variables, stdin=PIPE, stdout=PIPE,
                                                   text=True, bufsize=1))
    stack.callback(process.kill)
    return process


class Member:
    def __init__(self, stack: ExitStack, home: str, *options: str) -> None:
        self.address, self.metrics = free_address(), free_address()
        self.stack, self.home, self.options = stack, home, options
        self.start()

    def start(self) -> None:
        log = Path(self.home + ".log")
        log.write_text("")
        words = ["clhsmd", "--listen", self.address, "--metrics", self.metrics, *self.options]
        self.process = start(self.stack, ["sh", "-c", 'exec "$@" 2>"$0"', str(log), *words], CLHSM_HOME=self.home)
        while '"listening"' not in log.read_text():
            if self.process.poll() is not None:
                raise SystemExit(log.read_text())
            time.sleep(0.02)

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()

    def metric(self, name: str) -> int:
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with direct.open(f"http://{self.metrics}/metrics") as page:
            return sum(int(float(value)) for value in re.findall(rf"^{name} (\S+)$", page.read().decode(), re.M))

    def resident_mib(self) -> float:
        pages = int(Path(f"/proc/{self.process.pid}/statm").read_text().split()[1])
        return round(pages * resource.getpagesize() / 2**20, 1)


def failover(stack: ExitStack, primary: Member) -> object:
    """One load has a token key, which all members share. The other has a session key, which follows its home."""
    others = []
    for name in "second", "third":
        os.mkdir(name)
        clhsm("client", "issue", "--member", name, "--out", f"{name}/member.pem")
        others.append(Member(stack, name, "--primary", primary.address))
    servers = ",".join(member.address for member in [primary, *others])
    bench = "clhsm-bench suci-a --rate 4096 --batch 32 --count 16384 --runs 8 --json".split()
    loads = {"token key": start(stack, [*bench, "--stored"], CLHSM_SERVER=servers),
             "session key": start(stack, bench, CLHSM_SERVER=servers)}
    # The first lap of each is not timed.
    while sum(member.metric("clhsm_items_total") for member in [primary, *others]) < 4 * 16384:
        if any(load.poll() is not None for load in loads.values()):
            raise SystemExit("a load did not start")
        time.sleep(0.2)

    primary.kill()
    time.sleep(4)
    frozen = max(others, key=lambda member: member.metric("clhsm_items_total"))  # the session key's new home
    frozen.process.send_signal(signal.SIGSTOP)
    time.sleep(6)
    frozen.kill()
    primary.start()
    frozen.start()
    if any(load.poll() is not None for load in loads.values()):
        raise SystemExit("a load ended before the members were back")
    outputs = {name: load.communicate()[0] for name, load in loads.items()}
    if any(load.returncode != 0 for load in loads.values()):
        raise SystemExit("a request failed")
    return {name: json.loads(output) for name, output in outputs.items()}


def crowd(stack: ExitStack, server: Member, count: int, minutes: int) -> object:
    """Each client is a process with a connection and a login of its own, and sends up to one SUCI a second."""
    clhsm("key", "generate", "--hn-id", "1", "--profile", "A")
    supis = [f"imsi-00101{number:010}\n" for number in range(10007)]
    sucis = clhsm("suci", "encrypt", "--hn-id", "1", "--mnc-digits", "2", given="".join(supis)).splitlines(True)
    checked = 0

    def ask(clients: "list[subprocess.Popen[str]]") -> None:
        nonlocal checked
        for item, client in enumerate(clients, checked):
            assert client.stdin is not None
            client.stdin.write(sucis[item % len(sucis)])
        for client in clients:
            assert client.stdout is not None
            if (answer := client.stdout.readline()) != supis[checked % len(supis)]:
                raise SystemExit(f"a client answered {answer!r}")
            checked += 1

    alone = server.resident_mib()
    clients = []
    for _ in range(count):
        clients.append(start(stack, ["clhsm", "suci", "decrypt"], CLHSM_SERVER=server.address))
        ask(clients[-1:])
    memory: list[float] = []
    began = time.monotonic()
    while len(memory) < minutes:
        next_round = time.monotonic() + 1
        ask(clients)
        time.sleep(max(0.0, next_round - time.monotonic()))
        if time.monotonic() - began >= 60 * (len(memory) + 1):
            memory.append(server.resident_mib())
    return {"connections": server.metric("clhsm_applications"), "seconds": round(time.monotonic() - began),
            "checked": checked, "mib_alone": alone, "mib_each_minute": memory}


def start_writer(stack: ExitStack) -> "Callable[..., Any]":
    """Gives a way to call the methods of a program that is logged in to the primary's store."""
    module = Path(str(shutil.which("clhsmd"))).parents[1] / "lib/libclhsm.so"
    program = start(stack, [sys.executable, str(WRITER), str(module)])

    def ask(*words: object) -> Any:
        assert program.stdin is not None and program.stdout is not None
        program.stdin.write(json.dumps(words) + "\n")
        code, result, _ = json.loads(program.stdout.readline() or "[1, 0, 0]")
        if code != 0:
            raise SystemExit("the writer failed")
        return result
    ask("start")
    return ask


def writer(stack: ExitStack, server: Member, threads: int) -> object:
    """Single calls, while another process makes up to 650 keys a second in the server's store."""
    ask = start_writer(stack)
    is_writing = threading.Event()
    made = 0

    def write() -> None:
        nonlocal made
        while is_writing.wait():
            due = time.monotonic() + 1 / 700  # a sleep overshoots
            ask("create", "written", "00" * 32)
            made += 1
            time.sleep(max(0.0, due - time.monotonic()))

    def rate() -> float:
        bench = f"clhsm-bench suci-a --stored --single --threads {threads} --count {1024 * threads} --runs 9 --json"
        load = start(stack, bench.split(), CLHSM_SERVER=server.address)
        return float(json.loads(load.communicate()[0])["per_second"])

    threading.Thread(target=write, daemon=True).start()
    turns = []
    for _ in range(3):
        alone, before, began = rate(), made, time.monotonic()
        is_writing.set()
        turns.append({"alone": alone, "beside_writer": rate(),
                      "keys_a_second": (made - before) / (time.monotonic() - began)})
        is_writing.clear()
    return turns


def history(stack: ExitStack, primary: Member, entries: int) -> object:
    """The time from a change's acknowledgement until a member's store has it, after so many real changes."""
    primary.kill()
    ask = start_writer(stack)
    ask("relabel", ask("create", "old", "00" * 32), entries)
    os.mkdir("second")
    clhsm("client", "issue", "--member", "second", "--out", "second/member.pem")
    primary.start()
    began = time.monotonic()
    second = Member(stack, "second", "--primary", primary.address)

    def delay(label: str) -> float:
        ask("create", label, "00" * 32)
        acknowledged = time.monotonic()
        with closing(sqlite3.connect("second/store.db", timeout=60)) as store:
            while not store.execute("SELECT 1 FROM objects WHERE instr(clear, ?)", [label.encode()]).fetchone():
                time.sleep(0.005)
        return round(time.monotonic() - acknowledged, 3)

    while not second.metric("clhsm_serving"):
        time.sleep(0.02)
    serving = time.monotonic() - began
    while_copying: list[float] = []
    while second.metric(r"clhsm_audit_entries\S*") < entries:
        while_copying.append(delay(f"early-{len(while_copying)}."))
    copied, delays = time.monotonic() - began, []
    for number in range(50):
        time.sleep(random.random())
        delays.append(delay(f"new-{number}."))
    return {"entries": second.metric(r"clhsm_audit_entries\S*"), "seconds_until_serving": round(serving, 1),
            "seconds_to_copy_the_log": round(copied, 1), "longest_while_copying": max(while_copying, default=0),
            "median": statistics.median(delays), "longest": max(delays), "mib": primary.resident_mib()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("trial", choices=["failover", "crowd", "writer", "history"])
    parser.add_argument("--entries", type=int, default=1000000)
    parser.add_argument("--threads", type=int, default=16)
    parser.add_argument("--clients", type=int, default=1000)
    parser.add_argument("--minutes", type=int, default=10)
    options = parser.parse_args()
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        os.chdir(folder)
        os.environ.update(CLHSM_HOME="primary", CLHSM_SERVER="", CLHSM_CLIENT_CERT="udm.pem", CLHSM_PIN="trial-pin",
                          CLHSM_SO_PIN="trial-so-pin")
        clhsm("init", "--label", "trial")
        clhsm("client", "issue", "udm")
        server = Member(stack, "primary")
        print(json.dumps(failover(stack, server) if options.trial == "failover" else
                         writer(stack, server, options.threads) if options.trial == "writer" else
                         history(stack, server, options.entries) if options.trial == "history" else
                         crowd(stack, server, options.clients, options.minutes)))


if __name__ == "__main__":
    main()
