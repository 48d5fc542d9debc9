"""Compiles kernels for AMD's GPUs, with the LLVM back end that ROCm's compiler has, and reads the listings."""
import re
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

from kernel_builds import Build, kept_listing

# What ROCm's library would supply. It too finds the dimensions among the arguments that the runtime adds.
BUILT_INS = [
    "-Dfma=__builtin_fma",
    "-Dget_work_dim()=((uint)((constant ushort *)__builtin_amdgcn_implicitarg_ptr())[32])",
    "-Dget_local_id(d)=__builtin_amdgcn_workitem_id_x()",
    "-Dget_global_id(d)=((size_t)__builtin_amdgcn_workgroup_id_x() * __builtin_amdgcn_workgroup_size_x()"
    " + __builtin_amdgcn_workitem_id_x())",
    '-Dbarrier(f)=(__builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup"), __builtin_amdgcn_s_barrier(),'
    ' __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup"))',
]
# Older ones spill far more than any ROCm that is in use.
OLDEST_LLVM = 19


def llvm_tool(name: str) -> str:
    """The newest that is installed, by Debian's names."""
    for version in range(40, OLDEST_LLVM - 1, -1):
        if found := shutil.which(f"{name}-{version}"):
            return found
    raise ValueError(f"there is no {name}-{OLDEST_LLVM} or later")


def clang_for(target: str) -> list[str]:
    return [llvm_tool("clang"), "-target", "amdgcn-amd-amdhsa", f"-mcpu={target}"]


def listing_of(build: Build, target: str, folder: Path) -> Path:
    command = [*clang_for(target), "-nogpulib", "-x", "cl", "-O3", "-Wall", "-Wextra", "-Werror", *build.options(),
               *BUILT_INS, "-Xclang", "-mllvm", "-Xclang", "-amdgpu-internalize-symbols", str(build.kernel.path)]
    inputs = [subprocess.check_output([*command, "-E", "-P"]), subprocess.check_output([command[0], "--version"]),
              str(command).encode()]
    return kept_listing(build, target, folder, inputs,
                        lambda _: subprocess.check_output([*command, "-S", "-o", "-"], text=True))


def setting(listing: str, name: str) -> int:
    """From the kernel's descriptor or its metadata. What is absent is zero."""
    found = re.search(rf"^\s+(?:- )?\.{name}:? +(\d+)$", listing, re.M)
    return int(found[1]) if found else 0


@dataclass
class Instruction:
    name: str
    operands: list[str]
    modifiers: str
    # The other half of a dual issue, which reads its operands at the same time.
    partner: "Instruction | None" = None

    def __str__(self) -> str:
        return f"{self.name} {', '.join(self.operands)}"


def instruction_of(text: str) -> Instruction:
    first, _, second = text.partition(" :: ")
    name, _, rest = first.partition(" ")
    *operands, last = re.split(r", (?![^(]*\))", rest)
    last, _, modifiers = last.partition(" ")
    return Instruction(re.sub(r"_e(32|64)$", "", name), [*operands, last], modifiers,
                       instruction_of(second) if second else None)


def parse(listing: str) -> tuple[list[Instruction], dict[str, int]]:
    """The kernel's instructions, and the place of each label."""
    found = re.search(r"\.amdhsa_kernel (\w+)", listing)
    if found is None:
        raise ValueError("the listing has no kernel")
    code: list[Instruction] = []
    labels: dict[str, int] = {}
    for line in listing[listing.index(f"\n{found[1]}:"):found.start()].splitlines():
        text = line.partition(";")[0].strip()
        if text.endswith(":"):
            labels[text[:-1]] = len(code)
        elif text and not text.startswith("."):
            code.append(instruction_of(text))
    return code, labels


def target_of(code: list[Instruction], index: int) -> str | None:
    """The label that an instruction may jump to. A far jump has worked out its address just before."""
    one = code[index]
    if one.name.startswith(("s_branch", "s_cbranch")):
        return one.operands[0]
    if one.name != "s_setpc_b64":
        return None
    found = re.search(r"\.LBB\w+", " ".join(map(str, code[max(index - 8, 0):index][::-1])))
    if found is None:
        raise ValueError("a jump's target is unknown")
    return found[0]
