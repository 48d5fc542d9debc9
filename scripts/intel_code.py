"""Compiles kernels for Intel's GPUs with ocloc, which is the driver's own compiler, and reads the listings."""
import os
import re
import subprocess
from pathlib import Path

from amd_code import llvm_tool
from kernel_builds import Build, kept_listing

NARROWEST_SIMD = {"tgllp": 8, "dg2": 8, "bmg": 16}


def listing_of(build: Build, target: str, folder: Path) -> Path:
    """The kernel's description and then its code."""
    name = build.kernel.name
    options = [*build.options(), "-DFOR_INTEL=1"]
    source = subprocess.check_output([llvm_tool("clang"), "-x", "cl", "-cl-no-stdinc", "-E", "-P", *options,
                                      str(build.kernel.path)])
    if b"} Element;" in source:
        options += ["-cl-intel-256-GRF-per-thread", f"-DSIMD_WIDTH={NARROWEST_SIMD[target]}"]

    def make(own: Path) -> str:
        subprocess.run(["ocloc", "compile", "-file", str(build.kernel.path), "-device", target, "-out_dir", own,
                        "-options", " ".join(options)], check=True, capture_output=True,
                       env={**os.environ, "IGC_ShaderDumpEnable": "1", "IGC_DumpToCustomDir": str(own)})
        parts = max(own.glob("*.zeinfo"), key=os.path.getmtime).read_text().split("\n  - name:")
        described = next(part for part in parts if part.split()[0] == name)
        # It tries several widths, and may try one again after it has spilled.
        tries = sorted(own.glob(f"*_simd{setting(described, 'simd_size')}_*.asm"), key=os.path.getmtime)
        return described + "\n" + [text for text in map(Path.read_text, tries) if f".kernel {name}\n" in text][-1]

    version = subprocess.check_output(["ocloc", "--version"])
    return kept_listing(build, target, folder, [source, version, str(options).encode()], make)


def setting(listing: str, name: str) -> int:
    """What is absent is zero."""
    found = re.search(rf"^ +{name}: +(\d+)$", listing, re.M)
    return int(found[1]) if found else 0


def loops(listing: str) -> list[list[tuple[str, int]]]:
    """For each, its instructions with the lanes that they work on."""
    code: list[tuple[str, int]] = []
    labels: dict[str, int] = {}
    found = []
    for line in listing.splitlines():
        text = line.partition("//")[0]
        if label := re.fullmatch(r"(\w+):\s*", text):
            labels[label[1]] = len(code)
        elif one := re.match(r"(?:\(\S+\))?\s+([a-z]\w*)\S*(?: +\((\d+)\|M\d+\))?", text):
            code.append((one[1], int(one[2] or 0)))
            if one[1] in ("jmpi", "goto", "while"):
                found += [code[labels[word]:] for word in text.split() if word in labels]
    return found
