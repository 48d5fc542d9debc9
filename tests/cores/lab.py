"""A scratch folder with MongoDB and a partition behind clhsmd, all on loopback."""
import contextlib
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

PIN = "user-pin"


def skip(reason):
    print(f"SKIPPED: {reason}")
    sys.exit(77)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def wait_for(condition, what):
    end = time.monotonic() + 60
    while not condition():
        if time.monotonic() > end:
            raise TimeoutError(what)
        time.sleep(0.02)


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Lab(contextlib.ExitStack):
    def __init__(self, build):
        super().__init__()
        self.build = Path(build).resolve()
        self.mongod = shutil.which("mongod", path=f"{self.build}/mongodb/bin:{os.environ['PATH']}")
        if not self.mongod:
            skip("mongod is not installed")
        self.folder = Path(self.enter_context(tempfile.TemporaryDirectory()))
        self.push(self.show_logs)
        self.environment = {**os.environ, "CLHSM_HOME": str(self.folder / "home"), "CLHSM_PIN": PIN,
                            "CLHSM_SO_PIN": "officer-pin", "CLHSM_SERVER": ""}
        self.server = None

    def __enter__(self):
        import pymongo
        self.port = free_port()
        self.start("mongod", [self.mongod, "--dbpath", self.folder, "--bind_ip", "127.0.0.1", "--port", self.port,
                              "--nounixsocket", "--quiet"], self.port)
        self.uri = f"mongodb://127.0.0.1:{self.port}"
        self.mongo = self.enter_context(pymongo.MongoClient(self.uri))
        self.clhsm("init", "--label", "core")
        return self

    def show_logs(self, kind, *_):
        for log in sorted(self.folder.glob("*.log")) if kind and issubclass(kind, Exception) else []:
            lines = log.read_text(errors="replace").splitlines()
            faults = [line for line in lines if "ERRO" in line or "FATAL" in line] or lines
            print(f"From {log.name}:", *(line[:200] for line in faults[-6:]), sep="\n")

    def start(self, name, command, port=None, **variables):
        with open(self.folder / f"{name}.log", "a") as log:
            process = subprocess.Popen(list(map(str, command)), stdout=log, stderr=log, cwd=self.folder,
                                       env={**self.environment, **variables})
        self.callback(process.wait)
        self.callback(process.kill)
        if port:
            wait_for(lambda: process.poll() is not None or is_listening(port), f"{name} does not listen")
            assert process.poll() is None, f"{name} has ended"
        return process

    def start_hsm(self):
        address = self.folder / "hsm"
        address.unlink(missing_ok=True)
        self.server = self.start("clhsmd", [self.build / "bin/clhsmd", "--listen", f"unix:{address}"])
        wait_for(address.exists, "clhsmd does not listen")
        return f"unix:{address}"

    def stop_hsm(self):
        self.server.terminate()
        self.server.wait()

    def command(self, *words):
        return [str(self.build / "bin/clhsm"), *map(str, words)]

    def run(self, *words, given=""):
        return subprocess.run(self.command(*words), input=given, text=True, capture_output=True, cwd=self.folder,
                              env=self.environment)

    def clhsm(self, *words, given=""):
        done = self.run(*words, given=given)
        assert done.returncode == 0, f"clhsm {words}: {done.stdout}{done.stderr}"
        return done.stdout

    def holds_any(self, database, secrets):
        """In any field of any collection, as bytes or in hex."""
        dump = b"".join(batch for name in self.mongo[database].list_collection_names()
                        for batch in self.mongo[database][name].find_raw_batches())
        text = dump.lower().replace(b" ", b"")
        return any(secret in dump or secret.hex().encode() in text for secret in secrets)
