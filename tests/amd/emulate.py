"""Runs every pipeline's known answers as AMD machine code. `./run amd` runs this.

Usage: emulate.py LIBRARY FOLDER CHECKOUT [NAME...], where LIBRARY is libemulated-amd.so, FOLDER keeps the listings,
and CHECKOUT is tinygrad's. Names choose targets, or pipelines by their start. An empty CHECKOUT skips the test.
"""
import ctypes
import functools
import itertools
import os
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

sys.dont_write_bytecode = True
sys.path.insert(0, str(Path(__file__).parents[2] / "scripts"))
import amd_code  # noqa: E402
from kernel_builds import Build, read_kernels  # noqa: E402

TESTED_COMMIT = "a9069c177a"
# Each with whether its field is in doubles. A probe chooses the form, and on CDNA either could win.
RUNS = [("gfx1100", False), ("gfx1201", False), ("gfx942", True), ("gfx942", False)]
Launch = ctypes.CFUNCTYPE(ctypes.c_bool, ctypes.c_char_p, ctypes.c_char_p, ctypes.c_void_p, *[ctypes.c_size_t] * 3)


@functools.cache
def load_library():
    library = ctypes.CDLL(sys.argv[1])
    library.pipeline_name.argtypes = [ctypes.c_size_t]
    library.find_fault.argtypes = [ctypes.c_size_t, ctypes.c_bool, Launch]
    library.run_wave.argtypes = [ctypes.c_void_p, ctypes.c_uint64, ctypes.c_uint64, ctypes.c_void_p, ctypes.c_void_p]
    library.pipeline_name.restype = library.find_fault.restype = ctypes.c_char_p
    library.run_wave.restype = ctypes.c_bool
    return library


@functools.cache
def program_for(name, options, target):
    build = Build(read_kernels()[name], "-DFIELD_F64=1" in options, "-DIN_TEAMS=1" in options)
    return machine.Program(amd_code.listing_of(build, target, Path(sys.argv[2])), target, load_library())


def run(target, in_doubles, index):
    """What has gone wrong, if anything, and what the emulator has lacked."""
    errors = []

    def launch(name, options, arguments, size, work_items, group):
        try:
            program = program_for(name.decode(), options.decode(), target)
            program.run(ctypes.string_at(arguments, size), work_items, group)
        except Exception as error:  # none can pass through the driver
            errors.append(f"{name.decode()}: {error}")
        return not errors

    fault = load_library().find_fault(index, in_doubles, Launch(launch)).decode()
    return "; ".join(errors) or fault, machine.stand_ins.used


def main(wanted):
    names = [name.decode() for name in itertools.takewhile(bool, map(load_library().pipeline_name, itertools.count()))]
    targets = wanted & machine.FAMILIES.keys() or machine.FAMILIES.keys()
    starts = tuple(wanted - targets) or ""
    cases = [(target, in_doubles, index) for target, in_doubles in RUNS if target in targets
             for index, name in enumerate(names) if name.startswith(starts)]
    if not cases:
        sys.exit("emulate.py: no pipeline has such a name")
    failures, lacking = 0, set()
    with ProcessPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        for (target, in_doubles, index), (fault, stood_in) in zip(cases, pool.map(run, *zip(*cases))):
            print(f"{target:8} {'double' if in_doubles else 'integer':8} {names[index]:24}",
                  f"FAILED: {fault}" if fault else "passed", flush=True)
            failures += bool(fault)
            lacking |= stood_in
    print(f"{len(cases) - failures} of {len(cases)} passed.")
    print("Taken from stand_ins.py:", ", ".join(sorted(lacking)) or "none")
    return failures != 0


if __name__ == "__main__":
    if not sys.argv[3]:
        print("SKIPPED: it needs a checkout of tinygrad, as in `./run amd CHECKOUT`")
        sys.exit(77)
    if not Path(sys.argv[3], "test/mockgpu/amd/emu.py").is_file():
        sys.exit(f"emulate.py: {sys.argv[3]!r} has no test/mockgpu/amd/emu.py, as tinygrad has at {TESTED_COMMIT}")
    Path(sys.argv[2]).mkdir(exist_ok=True)
    sys.path.insert(0, sys.argv[3])
    os.environ["CACHELEVEL"] = "0"  # its cache on disk serves only one thread
    import machine
    sys.exit(main(set(sys.argv[4:])))
