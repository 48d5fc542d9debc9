#!/usr/bin/env python3
"""Looks for branches and addresses that depend on a secret in the machine code that NVIDIA's driver has generated.

Usage: secret_branches.py FOLDER, where FOLDER is the driver's cache (CUDA_CACHE_PATH) after a run of
`clhsm selftest`. It needs nvdisasm, and knows the instructions of Hopper GPUs.

All that a kernel loads from global or local memory counts as secret, but for the items' places and sizes. Marks follow
registers, predicates and stack slots along every path. Every kernel in opencl/kernels is checked, unless its source
says why it need not be (see opencl/base/stage.h). The exit status is 0 if none has a finding, 1 if one has, and 2 if
the check could not be made.
"""
import re
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from kernel_builds import CONTROL, Kernel, read_kernels

Marks = frozenset[str]
State = dict[str, Marks]

# The driver builds this for clEnqueueFillBuffer.
DRIVERS_OWN = {"bufferFill"}
# Where the constant bank has the arguments.
FIRST_ARGUMENT = 0x210

NOTHING: Marks = frozenset()
PUBLIC: Marks = frozenset({"public"})
SECRET: Marks = frozenset({"secret"})

JUMPS = {"BRA", "EXIT", "BREAK", "BSSY", "BSYNC", "WARPSYNC", "NOP", "YIELD", "BAR"}
LOADS = {"LDG", "LDS", "LDL", "LDC", "ULDC"}
STORES = {"STG", "STS", "STL"}
ON_DOUBLES = {"DADD", "DMUL", "DFMA"}
# These take the same time for all operands. Anything else stops the check.
ARITHMETIC = ON_DOUBLES | set(
    "BREV CS2R FSEL HFMA2 I2F IABS IADD3 IMAD IMNMX ISETP LEA LOP3 MOV P2R PLOP3 PRMT R2P R2UR S2R S2UR SEL SGXT SHF "
    "UIADD3 UIMAD UISETP ULEA ULOP3 UMOV UPLOP3 UPRMT USEL USHF VIADD VIADDMNMX VIMNMX".split())
# A division is made of these. Nothing is assumed of their time, so they must see no secret.
ON_PUBLIC_DATA = {"F2I", "I2FP", "MUFU"}

INSTRUCTION = re.compile(r"\s*/\*([0-9a-f]+)\*/\s+(?:@(!?\w+)\s+)?([\w.]+)\s*(.*?)\s*;")
REGISTER = re.compile(r"\b(U?[RP])(\d+)(\.64)?")
CONSTANT = re.compile(r"c\[0x0\]\[(0x[0-9a-f]+)\]")
PREDICATE = re.compile(r"U?P[\dT]")


@dataclass
class Instruction:
    address: str
    guard: str
    name: str
    modifiers: list[str]
    operands: list[str]

    def __str__(self) -> str:
        return f"{self.address}: {'.'.join([self.name, *self.modifiers])} {', '.join(self.operands)}"

    def width(self) -> int:
        """In registers, of its result or of what it stores."""
        if "128" in self.modifiers:
            return 4
        is_pair = self.name in ON_DOUBLES or {"64", "WIDE", "F64"} & set(self.modifiers)
        return 2 if is_pair or (self.name == "CS2R" and "32" not in self.modifiers) else 1

    def result_count(self) -> int:
        if self.name in JUMPS or self.name in STORES:
            return 0
        if PREDICATE.fullmatch(self.operands[0]):
            return 2
        carries = 0
        while carries < 2 and PREDICATE.fullmatch(self.operands[1 + carries]):
            carries += 1
        return 1 + carries

    def source_width(self, position: int) -> int:
        if "WIDE" in self.modifiers:
            return 2 if position == 2 else 1
        if self.name == "I2F":
            return 2 if {"S64", "U64"} & set(self.modifiers) else 1
        return 2 if self.name in ON_DOUBLES else 1


def registers(operand: str, width: int = 1) -> list[str]:
    if operand == "PR":
        return [f"P{number}" for number in range(7)]
    return [f"{kind}{int(number) + step}" for kind, number, pair in REGISTER.findall(operand)
            for step in range(1 if "P" in kind else 2 if pair else width)]


def argument(state: State, place: int) -> Marks:
    return state.get(f"argument{place}", PUBLIC)


def marks_of(state: State, operand: str, width: int = 1) -> Marks:
    if constant := CONSTANT.search(operand):
        return NOTHING.union(*(argument(state, int(constant[1], 16) + 4 * step) for step in range(width)))
    if names := registers(re.sub(r"desc\[\w+\]", "", operand), width):
        return NOTHING.union(*(state.get(name, NOTHING) for name in names))
    return NOTHING if re.fullmatch(r"!?(U?RZ|U?PT|0x0)", operand) else PUBLIC


def offset_of(address: str) -> int:
    found = re.search(r"\+(-?0x[0-9a-f]+)\]", address)
    return int(found[1], 16) if found else 0


def stack_slots(address: str, width: int) -> list[str]:
    """Empty if the address is computed."""
    return [f"stack{offset_of(address) // 4 + step}" for step in range(width)] if registers(address) == ["R1"] else []


def loaded(kernel: Kernel, state: State, instruction: Instruction, step: int) -> Marks:
    address = instruction.operands[1]
    if instruction.name == "LDL":
        slots = stack_slots(address, instruction.width())[step:step + 1]
        return NOTHING.union(*(marks for name, marks in state.items()
                               if name in slots or name == "stack" or (not slots and name.startswith("stack"))))
    if instruction.name == "LDS":
        return SECRET
    if instruction.name != "LDG":
        constant = CONSTANT.search(address)
        return argument(state, int(constant[1], 16) + 4 * step) if constant else PUBLIC
    base = marks_of(state, address)
    is_public_word = base == {"block", "key"} and 0 <= offset_of(address) + 4 * step < kernel.public_key_size
    return PUBLIC if is_public_word or ("places" in base and "key" not in base) else SECRET


def effects(kernel: Kernel, state: State, instruction: Instruction) -> State:
    operands = instruction.operands
    if instruction.name == "STL":
        stored = [state.get(name, NOTHING) for name in registers(operands[1], instruction.width())]
        slots = stack_slots(operands[0], instruction.width())
        anywhere = {"stack": state.get("stack", NOTHING).union(*stored)}
        return dict(zip(slots, stored or [NOTHING] * len(slots))) if slots else anywhere
    if instruction.name in LOADS:
        return {name: loaded(kernel, state, instruction, step)
                for step, name in enumerate(registers(operands[0], instruction.width()))}
    count = instruction.result_count()
    marks = NOTHING.union(*(marks_of(state, operand, instruction.source_width(position))
                            for position, operand in enumerate(operands[count:])))
    # R2P sets only some of the predicates.
    return {name: marks | (state.get(name, NOTHING) if operand == "PR" else NOTHING)
            for operand in operands[:count] for name in registers(operand, instruction.width())}


def is_finding(state: State, instruction: Instruction) -> bool:
    if instruction.name in ARITHMETIC:
        return False
    watched = [one for one in instruction.operands if "[" in one or instruction.name in JUMPS]
    watched += instruction.operands[1:] if instruction.name in ON_PUBLIC_DATA else []
    return any("secret" in marks_of(state, operand) for operand in [instruction.guard, *watched])


def apply(written: State, guard: str, state: State, guarded: dict[str, State]) -> None:
    from_guard = marks_of(state, guard) & SECRET
    for name, marks in written.items():
        state[name] = marks | from_guard | state.get(name, NOTHING) if guard else marks
        for seen in guarded.values():
            seen.pop(name, None)
        if guard:
            guarded.setdefault(guard, {})[name] = marks | from_guard
    for name in written:
        guarded.pop(name, None)
        guarded.pop("!" + name, None)


def parse(listing: str) -> tuple[list[Instruction], dict[str, int]]:
    code: list[Instruction] = []
    labels: dict[str, int] = {}
    for line in listing.splitlines():
        if found := INSTRUCTION.match(line):
            name, *modifiers = found[3].split(".")
            if name not in JUMPS | LOADS | STORES | ARITHMETIC | ON_PUBLIC_DATA:
                raise ValueError(f"the instruction {found[3]} is unknown")
            code.append(Instruction(found[1], found[2] or "", name, modifiers, found[4].split(", ")))
        elif line.endswith(":"):
            labels[line[:-1]] = len(code)
    return code, labels


def find_leaks(kernel: Kernel, listing: str) -> list[str]:
    code, labels = parse(listing)
    entries: dict[int, State] = {}
    findings: set[int] = set()
    start = {f"argument{FIRST_ARGUMENT + at}": frozenset({name}) for at, name in kernel.arguments.items()}
    pending: list[tuple[int, State]] = [(0, start)]
    starts = set(labels.values())
    while pending:
        index, state = pending.pop()
        known = entries.get(index)
        if known is not None:
            state = {name: known.get(name, NOTHING) | state.get(name, NOTHING) for name in {*known, *state}}
        if state == known:
            continue
        entries[index] = dict(state)
        # What the instructions just before have written under a guard, which others under that guard alone will see.
        guarded: dict[str, State] = {}
        while index < len(code):
            instruction = code[index]
            view = {**state, **guarded[instruction.guard]} if instruction.guard in guarded else state
            if is_finding(view, instruction):
                findings.add(index)
            apply(effects(kernel, view, instruction), instruction.guard, state, guarded)
            if instruction.name == "BRA":
                pending.append((labels[instruction.operands[-1].strip("`()")], dict(state)))
            if instruction.name in ("BRA", "EXIT") and not instruction.guard and len(instruction.operands) == 1:
                break
            index += 1
            if index in starts:
                pending.append((index, state))
                break
    return [str(code[index]) for index in sorted(findings)]


def programs_in(folder: Path) -> list[tuple[str, bytes]]:
    entries = (path.read_bytes() for path in folder.rglob("*") if path.is_file())
    programs = (entry[entry.find(b"\x7fELF"):] for entry in entries)
    return sorted((name[1].decode(), one) for one in programs if (name := re.search(rb"\.text\.(\w+)", one)))


def choose_kernels(kernels: dict[str, Kernel], built: set[str]) -> set[str]:
    """Those to check. The driver must have built each of them, and nothing that is unknown."""
    wanted = {name for name, kernel in kernels.items() if kernel.is_checked} | {CONTROL}
    if missing := wanted - built:
        raise ValueError(f"the folder has no code for {', '.join(sorted(missing))}")
    if unknown := built - DRIVERS_OWN - {name for name, kernel in kernels.items() if kernel.is_for_device}:
        raise ValueError(f"opencl/kernels has no kernel for a device that is named {', '.join(sorted(unknown))}")
    return wanted


def disassemble(program: bytes) -> str:
    with tempfile.NamedTemporaryFile(suffix=".cubin") as file:
        file.write(program)
        file.flush()
        return subprocess.check_output(["nvdisasm", "-c", file.name], text=True)


def check(folder: Path) -> bool:
    kernels, programs = read_kernels(), programs_in(folder)
    wanted = choose_kernels(kernels, {name for name, _ in programs})
    is_clean = True
    for kernel, listing in ((name, disassemble(program)) for name, program in programs if name in wanted):
        code, _ = parse(listing)
        findings = find_leaks(kernels[kernel], listing)
        branches = sum(one.name in ("BRA", "EXIT") for one in code)
        print(f"{kernel}: {len(code)} instructions, {branches} branches, {len(findings)} findings")
        if kernel == CONTROL and not findings:
            raise ValueError(f"the check does not see that {CONTROL} reads a table")
        if kernel != CONTROL and findings:
            print("\n".join(f"    {finding}" for finding in findings))
            is_clean = False
    return is_clean


if __name__ == "__main__":
    try:
        if len(sys.argv) != 2:
            raise ValueError("give the folder of the driver's cache")
        sys.exit(0 if check(Path(sys.argv[1])) else 1)
    except (OSError, ValueError, subprocess.CalledProcessError) as error:
        print(f"secret_branches.py: {error}", file=sys.stderr)
        sys.exit(2)
