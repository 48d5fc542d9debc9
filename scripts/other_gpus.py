#!/usr/bin/env python3
"""Compiles every kernel for GPUs that are not at hand, and checks the code. `./run portable` runs this.

Usage: other_gpus.py FOLDER [TARGET...], where FOLDER keeps the listings. A target is one of PARTS, or spirv.
The exit status is 1 if a headline kernel needs memory for its variables, or AMD's code depends on a secret.
"""
import os
import re
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import amd_code
import intel_code
from amd_branches import find_leaks
from kernel_builds import CONTROL, Build, all_builds


@dataclass
class Part:
    example: str
    shader_cores: int
    gigahertz: float
    in_doubles: bool = False
    may_spill: bool = False


# The makers' figures, at the highest clock.
PARTS = {
    "gfx90a": Part("Instinct MI210", 6656, 1.7, in_doubles=True),
    "gfx942": Part("Instinct MI300X", 19456, 2.1, in_doubles=True),
    "gfx1100": Part("Radeon RX 7900 XTX", 6144, 2.5),
    "gfx1201": Part("Radeon RX 9070 XT", 4096, 2.97),
    "tgllp": Part("Iris Xe", 768, 1.3, may_spill=True),  # it cannot double its registers
    "dg2": Part("Arc A770", 4096, 2.1),
    "bmg": Part("Arc B580", 2560, 2.67),
}
# The stages of profiles A and B and of ECDSA verify.
HEADLINE = {"x25519_agree", "x25519_divide", "suci_open", "p256_validate", "p256_agree", "p256_divide", "p256_decode",
            "ecdsa_digest", "ecdsa_sha256", "ecdsa_divide", "ecdsa_multiply", "ecdsa_check"}
LADDER_STEPS = {"x25519_agree": 254, "p256_agree": 256}


@dataclass
class Result:
    row: str
    faults: list[str] = field(default_factory=list)
    step_cycles: float = 0


def amd_cycles(name: str, part: Part) -> int:
    """CDNA has whole 64-bit units. RDNA multiplies words at a quarter of its rate, and shifts longs at half."""
    if part.in_doubles or not name.startswith("v_"):
        return name.startswith("v_")
    return 4 if re.match(r"v_mad_(co_)?[iu]64|v_mul_(lo|hi)_[iu]32$", name) else 2 if name.endswith("64") else 1


def for_amd(build: Build, target: str, folder: Path) -> Result:
    listing = amd_code.listing_of(build, target, folder).read_text()
    registers, spills, scratch = (amd_code.setting(listing, name)
                                  for name in ("vgpr_count", "vgpr_spill_count", "private_segment_fixed_size"))
    result = describe(build, target, registers, spills, scratch)
    if build.kernel.is_checked:
        result.faults += [f"a secret reaches {leak}" for leak in find_leaks(build.kernel, listing)]
    elif build.kernel.name == CONTROL and not find_leaks(build.kernel, listing):
        result.faults.append("the check does not see that it reads a table")
    if build.kernel.name in LADDER_STEPS:
        code, labels = amd_code.parse(listing)
        loops = [code[labels[label]:end] for end in range(len(code)) if (label := amd_code.target_of(code, end))]
        result.step_cycles = sum(amd_cycles(one.name, PARTS[target]) for one in max(loops, key=len))
    return result


def for_intel(build: Build, target: str, folder: Path) -> Result:
    listing = intel_code.listing_of(build, target, folder).read_text()
    registers, width, spilled, scratch = (intel_code.setting(listing, name)
                                          for name in ("grf_count", "simd_size", "spill_size", "private_size"))
    result = describe(build, target, registers, spilled // (4 * width), scratch)
    # A product takes two of these.
    result.step_cycles = sum(lanes * (2 if name in ("mul", "mach", "macl") else 1) / width
                             for name, lanes in max(intel_code.loops(listing), key=len, default=[]))
    return result


def describe(build: Build, target: str, registers: int, spills: int, scratch: int) -> Result:
    if registers == 0:
        raise ValueError(f"the listing of {build} for {target} gives no registers")
    is_fault = spills + scratch != 0 and build.kernel.name in HEADLINE and not PARTS[target].may_spill
    return Result(f"{registers:9} {spills:6} {scratch:7}", ["it keeps variables in memory"] if is_fault else [])


def for_spirv(build: Build, target: str, folder: Path) -> Result:
    """As Mesa would: from a front end that does not optimise. The translator must be of that one's own version."""
    version = subprocess.check_output(["clang", "-dumpversion"], text=True).partition(".")[0]
    with tempfile.TemporaryDirectory(dir=folder) as own:
        padding = ["-Wpadded"] if build.kernel.name in HEADLINE and not build.in_doubles else []
        subprocess.check_call(["clang", "-x", "cl", "-O0", "-target", "spir64", "-Werror", *padding, *build.options(),
                               "-DFOR_MESA=1", "-emit-llvm", "-c", build.kernel.path, "-o", f"{own}/code.bc"])
        subprocess.check_call([f"llvm-spirv-{version}", "--spirv-max-version=1.2", "code.bc"], cwd=own)
        subprocess.check_call(["spirv-val", "code.spv"], cwd=own)
    return Result(f"valid {target}")


def check(target: str, folder: Path) -> bool:
    part = PARTS.get(target)
    compile_one = for_spirv if part is None else for_amd if target.startswith("gfx") else for_intel
    if compile_one is for_intel and not shutil.which("ocloc"):
        print(f"SKIPPED: {target} needs Intel's ocloc")
        return True
    builds = all_builds(part.in_doubles) if part else all_builds(False) + all_builds(True)
    print(f"{target:34} {'registers spills scratch' if part else ''}", flush=True)
    is_good = True
    rates = []
    with ProcessPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        for build, result in zip(builds, pool.map(partial(compile_one, target=target, folder=folder), builds)):
            print("\n      FAULT: ".join([f"  {build!s:32} {result.row}", *result.faults]), flush=True)
            is_good = is_good and not result.faults
            if part and build.kernel.name in LADDER_STEPS and not build.in_teams:
                cycles = result.step_cycles * LADDER_STEPS[build.kernel.name]
                rate = part.shader_cores * part.gigahertz * 1000 / cycles
                rates.append(f"  Projected for the {part.example}: {build.kernel.name} {rate:.3g} M/s, at "
                             f"{result.step_cycles:.0f} cycles a step")
    print("\n".join(rates))
    return is_good


if __name__ == "__main__":
    try:
        if len(sys.argv) < 2 or not set(sys.argv[2:]) <= {*PARTS, "spirv"}:
            raise ValueError(f"give a folder, and any of spirv {' '.join(PARTS)}")
        Path(sys.argv[1]).mkdir(exist_ok=True)
        sys.exit(0 if all([check(target, Path(sys.argv[1])) for target in sys.argv[2:] or [*PARTS, "spirv"]]) else 1)
    except (OSError, ValueError, subprocess.CalledProcessError) as error:
        print(f"other_gpus.py: {error}", file=sys.stderr)
        sys.exit(2)
