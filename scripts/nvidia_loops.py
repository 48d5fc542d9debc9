#!/usr/bin/env python3
"""Counts the instructions that a kernel's loops have on a Hopper GPU. It needs no GPU.

Usage: nvidia_loops.py [--integer] KERNEL.cl... with CUDA 13's ptxas and nvdisasm on the PATH, and its libnvvm.so.4
where the dynamic linker looks. clang 14 stands in for the driver's front end, and the rest is NVIDIA's own compiler.
"""
import ctypes
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from kernel_builds import OPENCL
from secret_branches import ON_DOUBLES, Instruction, parse, registers

IN_DOUBLES = "--integer" not in sys.argv
BUILT_INS = ["-Dfma=__builtin_fma", "-Dget_work_dim()=((uint)__nvvm_read_ptx_sreg_nctaid_y())",
             "-Dget_global_id(d)=(__nvvm_read_ptx_sreg_ctaid_x() * __nvvm_read_ptx_sreg_ntid_x()"
             " + __nvvm_read_ptx_sreg_tid_x())"]
# libNVVM reads the text of LLVM 7.
OLDER_TEXT = [
    (r" (noundef|mustprogress|nofree|nosync|willreturn|immarg|convergent|spir_kernel|spir_func|dso_local)\b", ""),
    (r"\b(byval|sret)\([^)]*\)", r"\1"),
    (r"target triple.*", 'target triple = "nvptx64-nvidia-cuda"'),
    (r"target datalayout.*", 'target datalayout = "e-p:64:64:64-i1:8:8-i8:8:8-i16:16:16-i32:32:32-i64:64:64-'
     'i128:128:128-f32:32:32-f64:64:64-v16:16:16-v32:32:32-v64:64:64-v128:128:128-n16:32:64"'),
    (r' "[\w-]+"(="[^"]*")?(?=[^\n]*}\n)', ""),
    (r"\bpoison\b", "undef"),
    (r"\bfneg double", "fsub double -0.0,"),
    (r"\{ \}", "{ nounwind }"),
    (r"!llvm.module.flags.*", "!nvvmir.version = !{!99999}"),
    (r"\Z", "!99999 = !{i32 2, i32 0}\n"),
]
SHORTEST_LOOP = 100


def intermediate_code(source: Path) -> bytes:
    text = subprocess.check_output(
        ["clang", "-x", "cl", "-cl-std=CL1.2", "-target", "nvptx64-nvidia-nvcl", "-O2", "-Xclang",
         "-disable-llvm-passes", "-fno-strict-aliasing", "-fno-discard-value-names", "-S", "-emit-llvm", "-o", "-",
         "-DLANES=1", f"-DFIELD_F64={IN_DOUBLES:d}", f"-I{OPENCL}", *BUILT_INS, str(source)], text=True)
    for pattern, replacement in OLDER_TEXT:
        text = re.sub(pattern, replacement, text)
    return text.encode()


def ptx_of(code: bytes) -> bytes:
    nvvm = ctypes.CDLL("libnvvm.so.4")
    program = ctypes.c_void_p()

    def take(what: str) -> bytes:
        size = ctypes.c_size_t()
        getattr(nvvm, f"nvvmGet{what}Size")(program, ctypes.byref(size))
        room = ctypes.create_string_buffer(size.value)
        getattr(nvvm, f"nvvmGet{what}")(program, room)
        return room.value

    nvvm.nvvmCreateProgram(ctypes.byref(program))
    nvvm.nvvmAddModuleToProgram(program, code, ctypes.c_size_t(len(code)), b"kernel")
    if nvvm.nvvmCompileProgram(program, 2, (ctypes.c_char_p * 2)(b"-arch=compute_90", b"-fma=0")) != 0:
        raise ValueError(take("ProgramLog").decode())
    return take("CompiledResult")


def machine_code(source: Path) -> tuple[str, str]:
    """The listing, and what the assembler says of registers and spills."""
    with tempfile.TemporaryDirectory() as folder:
        ptx, binary = Path(folder, "kernel.ptx"), Path(folder, "kernel.cubin")
        ptx.write_bytes(ptx_of(intermediate_code(source)))
        counts = re.findall(r"#define REGISTER_BUDGET (\d+)", source.read_text())
        budget = [f"-maxrregcount={count}" for count in counts if IN_DOUBLES]
        said = subprocess.check_output(["ptxas", "-v", "-arch=sm_90", *budget, ptx, "-o", binary],
                                       stderr=subprocess.STDOUT)
        use = re.findall(r"\d+ registers|\d+ bytes spill stores", said.decode())
        return subprocess.check_output(["nvdisasm", "-c", binary], text=True), ", ".join(use)


def cycles(code: list[Instruction]) -> int:
    """Each of the register file's two banks gives one word in a cycle, and an instruction waits for the busier one.

    An operand marked for reuse is kept for the same place in the next instruction.
    """
    kept: dict[tuple[int, int], str] = {}
    total = 0
    for one in code:
        reads = [0, 0]
        for position, operand in enumerate(one.operands[one.result_count():]):
            place = 2 if one.name == "DADD" and position == 1 else position
            for name in registers(operand, one.source_width(position)):
                if not name.startswith("R"):
                    continue
                bank = int(name[1:]) % 2
                reads[bank] += kept.pop((place, bank), "") != name
                if ".reuse" in operand:
                    kept[place, bank] = name
        total += max(1, *reads)
    return total


def describe(code: list[Instruction]) -> str:
    on_doubles = sum(one.name in ON_DOUBLES for one in code)
    wide = sum("WIDE" in one.modifiers for one in code)
    return f"{len(code)} instructions: {on_doubles} on doubles, {wide} wide products, about {cycles(code)} cycles"


def report(source: Path) -> None:
    listing, use = machine_code(source)
    code, labels = parse(listing)
    print(f"{source.stem}: {describe(code)}; {use}")
    for end, one in enumerate(code, 1):
        start = labels[one.operands[-1].strip("`()")] if one.name == "BRA" else end
        if end - start >= SHORTEST_LOOP:
            print(f"    a loop from {start} to {end}, of {describe(code[start:end])}")


if __name__ == "__main__":
    try:
        names = [name for name in sys.argv[1:] if name != "--integer"]
        if not names:
            raise ValueError("give one or more files of opencl/kernels/curves")
        for name in names:
            report(Path(name))
    except (OSError, ValueError, subprocess.CalledProcessError) as error:
        print(f"nvidia_loops.py: {error}", file=sys.stderr)
        sys.exit(2)
