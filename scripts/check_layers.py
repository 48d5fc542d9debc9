#!/usr/bin/env python3
"""Fails if a source file includes a header from a layer that is not below its own.

Usage: check_layers.py FILE..., from the repository's root. docs/internals/architecture.md describes the layers.
"""
import re
import sys
from pathlib import Path

# Each may use only those before it. A file belongs to the longest that its path starts with.
ORDER = [
    "include/", "support/", "opencl/",
    "host/error.h", "host/crypto/", "host/threads/", "host/core/", "host/cache/", "host/kernels/", "host/native/",
    "host/lattice/", "host/packets/", "host/operations/", "host/opencl/", "host/backends/", "host/scheduling/",
    "host/diagnostics/", "host/engine.",
    "emulator/",
    "pkcs11/", "pkcs11/embedded/", "pkcs11/module/",
    "network/trust/", "administration/", "network/", "network/client/", "network/server/",
    "clients/", "reference/", "cli/", "bench/", "compat/", "examples/", "tests/",
]
MODULE = ("opencl/", "host/", "emulator/", "pkcs11/", "network/", "administration/")
# What a layer must not know of, though it comes earlier.
FORBIDDEN = {
    "network/": ("pkcs11/module/",),
    "network/server/": ("network/client/",),
    "clients/": MODULE,  # they run on any PKCS#11 module
    "reference/": MODULE,  # it shares no code with the module
    "bench/": ("cli/", "administration/"),
}
# Only its own tests may use a program's insides.
PROGRAMS = {"bench/": ("tests/bench/",), "cli/": ("tests/cli/", "tests/fuzz/")}


def layer_of(path: str) -> str | None:
    layers = [layer for layer in ORDER if path.startswith(layer)]
    return max(layers, key=len) if layers else None


def may_include(path: str, header: str) -> bool:
    own, other = layer_of(path), layer_of(header)
    if own is None:
        return False
    if other is None:  # a file beside it, one of the kernels' own, or one that is generated
        return not header.startswith("host/")
    if own == "tests/":
        return other not in PROGRAMS or path.startswith(PROGRAMS[other])
    is_forbidden = any(path.startswith(layer) and header.startswith(names) for layer, names in FORBIDDEN.items())
    return ORDER.index(other) <= ORDER.index(own) and not is_forbidden


def faults_in(path: str, text: str) -> list[str]:
    if layer_of(path) is None:
        return [f"{path} is in no layer; add its folder to {Path(__file__).name}"]
    return [f"{path} may not include {header}" for header in re.findall(r'^#include "([^"]+)"', text, re.M)
            if not may_include(path, header)]


if __name__ == "__main__":
    faults = [fault for path in sys.argv[1:] for fault in faults_in(path, Path(path).read_text())]
    sys.exit("\n".join(faults) or None)
