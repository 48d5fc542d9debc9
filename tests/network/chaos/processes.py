"""The members and the clients, as an operator sees and handles them."""
import json
import os
import re
import select
import shutil
import signal
import socket
import sqlite3
import subprocess
import sys
import time
import urllib.request
from contextlib import closing, suppress
from datetime import datetime
from pathlib import Path

LEASE, TIMEOUT = 3, 3  # in seconds
# What a loaded machine may add to a call. A call that hangs takes far longer.
ALLOWANCE = 2
HOLD_LOCK = "import sqlite3, sys; c = sqlite3.connect(sys.argv[1]); c.execute('BEGIN EXCLUSIVE'); print(); input()"


class Violation(Exception):
    pass


def clhsm(home, *words):
    return subprocess.run(["clhsm", *map(str, words)], env=os.environ | {"CLHSM_HOME": str(home)}, text=True,
                          stdout=subprocess.PIPE, stderr=subprocess.STDOUT)


def reserve_port():
    """Until the socket is closed, only a server that asks for the port by number gets it."""
    holder = socket.socket()
    holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    holder.bind(("127.0.0.1", 0))
    return holder


class Member:
    def __init__(self, folder, name, links):
        self.name, self.links = name, links
        self.home, self.log_file = folder / name, folder / f"{name}.log"
        self.ports = reserve_port(), reserve_port()
        port, self.metrics_port = (holder.getsockname()[1] for holder in self.ports)
        self.address = links.add(name, port)
        self.command = ["clhsmd", "--listen", f"127.0.0.1:{port}", "--metrics", f"127.0.0.1:{self.metrics_port}",
                        "--advertise", self.address, "--lease-seconds", str(LEASE)]
        self.role = []  # its command line never changes, as under a service manager
        self.process = self.writer = None
        self.is_paused = False
        self.backups = []
        self.log_file.touch()

    def events(self):
        lines = self.log_file.read_text().splitlines(True)
        found = [json.loads(line) for line in lines if line.startswith("{") and line.endswith("}\n")]
        return [event | {"time": datetime.fromisoformat(event["time"]).timestamp()} for event in found]

    def is_running(self):
        return self.process is not None and self.process.poll() is None

    def is_awake(self):
        return self.is_running() and not self.is_paused and self.writer is None

    def start(self, promotes=False):
        """False if it refuses to."""
        self.release_store()
        self.kill()
        before = len(self.events())
        with self.log_file.open("a") as log:
            self.process = subprocess.Popen(self.command + (["--promote"] if promotes else self.role), stderr=log,
                                            env=os.environ | {"CLHSM_HOME": str(self.home)})
        self.links.pids[self.name] = self.process.pid
        while self.is_running() and not any(event["event"] == "listening" for event in self.events()[before:]):
            time.sleep(0.03)
        if self.process.poll() not in (None, 2):
            raise Violation(f"{self.name} ended with status {self.process.returncode}")
        return self.is_running()

    def kill(self):
        if self.process is not None and self.process.poll() not in (None, 2, -signal.SIGKILL):
            raise Violation(f"{self.name} ended with status {self.process.returncode}")
        if self.process is not None:
            self.process.kill()
            self.process.wait()
        self.is_paused = False

    def end(self):
        """However it stands, as after a trial that has failed."""
        self.release_store()
        if self.process:
            self.process.kill()
            self.process.wait()
        for holder in self.ports:
            holder.close()

    def pause(self, is_paused):
        if self.is_running():
            self.is_paused = is_paused
            self.process.send_signal(signal.SIGSTOP if is_paused else signal.SIGCONT)

    def lock_store(self):
        self.writer = subprocess.Popen([sys.executable, "-uc", HOLD_LOCK, self.home / "store.db"],
                                       stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
        self.writer.stdout.readline()

    def release_store(self):
        if self.writer is not None:
            self.writer.communicate(b"\n")
            self.writer = None

    def back_up(self):
        file = self.home.with_name(f"{self.name}-{len(self.backups)}.backup")
        if clhsm(self.home, "backup", file).returncode == 0:
            self.backups.append(file)

    def restore(self, backup, is_whole):
        self.release_store()
        self.kill()
        if is_whole:
            shutil.rmtree(self.home)
        for file in self.home.glob("store.db*"):
            file.unlink()
        outcome = clhsm(self.home, "restore", backup)
        assert outcome.returncode == 0, outcome.stdout

    def metrics(self):
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with suppress(OSError), direct.open(f"http://127.0.0.1:{self.metrics_port}/metrics", timeout=5) as page:
            return {name: float(value) for name, value in re.findall(r"^(\w\S*) (\S+)$", page.read().decode(), re.M)}
        return {}

    def labels(self):
        """Of the keys in its store. It reads a copy, since the store may be locked."""
        def files():
            with suppress(FileNotFoundError):
                return {file.name: file.read_bytes() for file in self.home.glob("store.db*")}
        while (read := files()) is None or read != files():
            pass
        copy = self.home.with_name("copy")
        shutil.rmtree(copy, ignore_errors=True)
        copy.mkdir()
        for name, contents in read.items():
            (copy / name).write_bytes(contents)
        if not read:
            return set()
        with closing(sqlite3.connect(copy / "store.db")) as store:
            rows = store.execute("SELECT clear FROM objects").fetchall()
        return {label.decode() for row in rows for label in re.findall(rb"key-\d{4}", row[0])}

    def has_revoked(self, name):
        listed = clhsm(self.home, "client", "list", "--json").stdout
        return any(name in entry and "revoked" in entry for entry in listed.split("}"))


class Client:
    def __init__(self, folder, name, members, links, module):
        self.name = name
        home = folder / name
        home.mkdir()
        (home / "clhsm.toml").write_text(f"[client]\nservers = {[member.address for member in members]}\n"
                                         f"certificate = '../{name}.pem'\nfailover_ms = 600\n"
                                         f"timeout_ms = {1000 * TIMEOUT}\n")
        self.process = subprocess.Popen([sys.executable, Path(__file__).with_name("client.py"), module], text=True,
                                        stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=1,
                                        env=os.environ | {"CLHSM_HOME": str(home)})
        links.pids[name] = self.process.pid
        self.longest = 0

    def ask(self, *words):
        """Gives the code and the result."""
        self.process.stdin.write(json.dumps(words) + "\n")
        if not select.select([self.process.stdout], [], [], 4 * (TIMEOUT + ALLOWANCE))[0]:
            raise Violation(f"{self.name} hangs in {words[0]}")
        if not (line := self.process.stdout.readline()):
            raise Violation(f"{self.name} ended with status {self.process.wait()} in {words[0]}")
        code, result, seconds = json.loads(line)
        self.longest = max(self.longest, seconds)
        if seconds > TIMEOUT + ALLOWANCE:
            raise Violation(f"a call of {self.name} took {seconds:.1f} s in {words[0]}")
        return code, result

    def end(self):
        self.process.kill()
        self.process.communicate()
