"""Loopback proxies, one in front of each member, that can cut the link from any one process."""
import functools
import os
import re
import select
import socket
import threading
import time
from contextlib import suppress
from pathlib import Path


class Links:
    def __init__(self):
        self.pids = {}  # by name
        self.cuts = {}  # a pair of names, to whether its connections are reset and not merely silent
        self.is_closed = False

    def add(self, name, port):
        """Gives the address that leads to that member's port."""
        listener = socket.create_server(("127.0.0.1", 0))
        threading.Thread(target=self.accept, args=(listener, name, port), daemon=True).start()
        return f"127.0.0.1:{listener.getsockname()[1]}"

    def accept(self, listener, name, port):
        with listener:
            while not self.is_closed:
                if select.select([listener], [], [], 0.2)[0]:
                    threading.Thread(target=self.carry, args=(listener.accept()[0], name, port), daemon=True).start()

    def caller(self, connection):
        ports = connection.getpeername()[1], connection.getsockname()[1]
        row = re.compile(r":{:04X} \w+:{:04X}(?: +\S+){{6}} +(\d+)".format(*ports))
        tables = sorted(Path("/proc/net").glob("tcp*"), reverse=True)  # gRPC's sockets are IPv6's where it can
        socket_name = next((f"socket:[{found[1]}]" for table in tables if (found := row.search(table.read_text()))), "")
        for name, pid in list(self.pids.items()):
            with suppress(OSError):
                for descriptor in os.listdir(f"/proc/{pid}/fd"):
                    with suppress(OSError):
                        if os.readlink(f"/proc/{pid}/fd/{descriptor}") == socket_name:
                            return name
        raise ConnectionError("its process has gone")

    def wait_while_cut(self, caller, name):
        """What was sent meanwhile arrives late, as over a real network."""
        if not any(name in pair for pair in list(self.cuts)):
            return
        while (resets := self.cuts.get(frozenset((caller(), name)))) is not None:
            if resets or self.is_closed:
                raise ConnectionError
            time.sleep(0.02)

    def carry(self, near, name, port):
        with near, suppress(OSError):
            caller = functools.cache(lambda: self.caller(near))  # which is slow to find, and seldom matters
            self.wait_while_cut(caller, name)
            with socket.create_connection(("127.0.0.1", port)) as far:
                for end in near, far:
                    end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                while not self.is_closed:
                    ready = select.select([near, far], [], [], 0.2)[0]
                    self.wait_while_cut(caller, name)
                    for source in ready:
                        if not (data := source.recv(1 << 16)):
                            return
                        (far if source is near else near).sendall(data)
