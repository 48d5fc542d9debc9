"""Looks for branches, lane masks and addresses that depend on a secret in a kernel's code for an AMD GPU.

The marks are those of secret_branches.py. They follow registers, the lanes that scalar registers spill to, and stack
slots along every path that any one work-item can take. AMD's arithmetic takes the same time for all operands.
"""
import re
from itertools import takewhile

from amd_code import Instruction, parse, setting, target_of
from kernel_builds import Kernel
from secret_branches import NOTHING, PUBLIC, SECRET, Marks, State

# A place in the code, what the lane is doing there, and the flags whose values are known.
Path = tuple[int, str, tuple[tuple[str, bool], ...]]

ARGUMENTS: Marks = frozenset({"arguments"})
CONSTANTS: Marks = frozenset({"constants"})

IDLE = re.compile(r"s_(nop|wait|delay_alu|clause|barrier|sendmsg|endpgm|branch|setpc|code_end|set_inst_prefetch)"
                  r"|buffer_(gl|inv|wb)|global_(inv|wb)")
LOAD = re.compile(r"(s|global|scratch|buffer|ds)_(load|read)")
STORE = re.compile(r"(global|scratch|buffer|ds)_(store|write)")
# Calls, atomics, and registers or lanes that are chosen by a value. These stop the check, as all that is unknown does.
UNKNOWN = re.compile(r"(?![sv]_)|s_(swappc|call|buffer|set|movrel|store|atomic|scratch)|v_(movrel|swaprel|permlane)")
HAS_CARRY_OUT = re.compile(r"v_(add|sub|subrev|addc|subb|subbrev|mad)_co_|v_mad_[iu]64")
KEEPS_RESULT = re.compile(r"v_(dual_)?(fmac|mac|dot\w+acc|dot\w+c_)|s_(addk|mulk|cmov|bitset|fmac)|\w+_d16")
READS_SCC = re.compile(r"s_(addc|subb|(add|sub)_co_ci|cselect|cmov|cbranch_scc)")
KEEPS_SCC = re.compile(r"s_(mov|cmov|cselect|mul|brev|sext|pack|getpc|bfm|bitset|ff|ctz|clz|flbit|cvt|\w+_nc_|\w+_f32)")
ELSE = re.compile(r"s_(andn2|and_not1)_saveexec|s_xor_b\d+ exec\w*, exec\w*, (s|vcc)")
PER_LANE = re.compile(r"([va]|stack)\d*")
REGISTER = re.compile(r"\b([sva])(?:(\d+)|\[(\d+):(\d+)\])|\b(vcc|exec)(_lo|_hi)?\b|\b(m0|src_scc)\b")


def registers(operand: str) -> list[str]:
    found = REGISTER.search(operand)
    if found is None:
        return []
    kind, single, first, last, mask, half, other = found.groups()
    if kind:
        return [f"{kind}{number}" for number in range(int(single or first), int(single or last) + 1)]
    return [other.removeprefix("src_")] if other else [mask + part for part in ([half] if half else ["_lo", "_hi"])]


def marks_in(state: State, names: list[str]) -> Marks:
    return NOTHING.union(*(state.get(name, NOTHING) for name in names))


def marks_of(state: State, operands: list[str]) -> Marks:
    return NOTHING.union(*(marks_in(state, names) if (names := registers(one)) else
                           NOTHING if one in ("0", "off", "null") else PUBLIC for one in operands))


def offset_of(one: Instruction) -> int:
    found = re.search(r"offset:(-?\w+)", one.modifiers)
    is_immediate = one.name.startswith("s_") and not registers(one.operands[2])
    return (int(found[1], 0) if found else 0) + (int(one.operands[2], 0) if is_immediate else 0)


def data_and_address(one: Instruction) -> tuple[list[str], list[str]]:
    if LOAD.match(one.name) or one.name.startswith("buffer"):
        return registers(one.operands[0]), [part for part in one.operands[1:] if registers(part)]
    return registers(one.operands[1]), one.operands[:1] + ([] if one.name.startswith("ds") else one.operands[2:])


def stack_slots(one: Instruction) -> list[str]:
    """Empty if the address is computed, or the slot is not a whole word."""
    data, address = data_and_address(one)
    is_fixed = all(len(registers(part)) in (0, 4) for part in address) and re.search(r"dword|b(32|64|96|128)", one.name)
    return [f"stack{offset_of(one) // 4 + step}" for step in range(len(data))] if is_fixed else []


def loaded(kernel: Kernel, state: State, one: Instruction, step: int) -> Marks:
    if one.name.startswith(("scratch", "buffer")):
        slots = stack_slots(one)[step:step + 1]
        return marks_in(state, [*slots, "stack"] if slots else [name for name in state if name.startswith("stack")])
    if one.name.startswith("ds"):
        return SECRET
    base, offset = marks_of(state, data_and_address(one)[1]), offset_of(one) + 4 * step
    if base == ARGUMENTS:
        return frozenset({kernel.arguments.get(offset, "public")})
    is_public_word = base == {"block", "key"} and 0 <= offset < kernel.public_key_size
    is_table = base <= CONSTANTS | ARGUMENTS | PUBLIC | SECRET and bool(base & (CONSTANTS | ARGUMENTS))
    return PUBLIC if is_public_word or is_table or ("places" in base and "key" not in base) else SECRET


def effects(kernel: Kernel, state: State, one: Instruction) -> State:
    name, operands = one.name, one.operands
    if IDLE.match(name) or name.startswith("s_cbranch"):
        return {}
    if STORE.match(name):
        if not name.startswith(("scratch", "buffer")):
            return {}
        data, slots = data_and_address(one)[0], stack_slots(one)
        return {slot: marks_in(state, [part]) for slot, part in zip(slots, data)} or {
            "stack": marks_in(state, ["stack", *data])}
    results = registers(operands[0])
    is_partial = KEEPS_RESULT.match(name) or "PRESERVE" in one.modifiers or operands[0].endswith((".l", ".h"))
    kept = marks_in(state, results) if is_partial else NOTHING
    if LOAD.match(name):
        return {result: kept | loaded(kernel, state, one, step) for step, result in enumerate(results)}
    if UNKNOWN.match(name) or ("lane_b32" in name and len(operands) == 3 and not operands[2].isdigit()):
        raise ValueError(f"the instruction {one} is unknown")
    if name == "s_getpc_b64":
        return dict.fromkeys(results, CONSTANTS)
    if name == "v_swap_b32":
        return {operands[0]: marks_of(state, operands[1:]), operands[1]: marks_of(state, operands[:1])}
    if name == "v_writelane_b32":
        return {f"{operands[0]}.{operands[2]}": marks_of(state, operands[1:2])}
    if name == "v_readlane_b32":
        lane = f"{operands[1]}.{operands[2]}"
        return {results[0]: marks_in(state, [lane if lane in state else operands[1]])}
    if name.endswith("_mov_b64") and len(copied := registers(operands[1])) == 2:
        return {result: marks_in(state, [source]) for result, source in zip(results, copied)}

    count = 2 if HAS_CARRY_OUT.match(name) else 1
    if name.startswith(("s_cmp", "s_bitcmp")) or (name.startswith("v_cmpx") and len(operands) == 2):
        count = 0
    implied = ["scc"] if READS_SCC.match(name) else ["vcc_lo"] if name == "v_dual_cndmask_b32" else []
    marks = kept | marks_of(state, operands[count:]) | marks_in(state, implied)
    results = [result for operand in operands[:count] for result in registers(operand)]
    results += registers("exec") if "exec_b" in name or name.startswith("v_cmpx") else []
    results += ["scc"] if name.startswith("s_") and not KEEPS_SCC.match(name) else []
    return dict.fromkeys(results, marks)


def watched(state: State, one: Instruction, written: State) -> Marks:
    if LOAD.match(one.name) or STORE.match(one.name):
        return marks_of(state, data_and_address(one)[1])
    if one.name.startswith("s_cbranch"):
        return marks_in(state, ["scc"] if "scc" in one.name else registers("vcc") if "vcc" in one.name else [])
    return marks_in(written, registers("exec"))


def changes_lanes(one: Instruction) -> bool:
    return "exec_b" in one.name or one.name.startswith("v_cmpx") or one.operands[0].startswith("exec")


def successors(code: list[Instruction], labels: dict[str, int], index: int) -> list[tuple[int, str]]:
    """Each with "runs" or "skips", where the lanes' mask decides between them."""
    one = code[index]
    if label := target_of(code, index):
        if one.name in ("s_branch", "s_setpc_b64"):
            return [(labels[label], "")]
        taken, other = {"execz": ("skips", "runs"), "execnz": ("runs", "skips")}.get(one.name[10:], ("", ""))
        # Where the mask has not just changed, it is not empty. The compiler tests it in place of a constant.
        before = takewhile(lambda earlier: "branch" not in earlier.name, reversed(code[:index]))
        if taken and not any(map(changes_lanes, before)):
            return [(labels[label] if taken == "runs" else index + 1, "")]
        return [(labels[label], taken), (index + 1, other)]
    if changes_lanes(one) and not one.name.startswith("s_or_"):
        # A short block has no branch around it. The lanes that are switched off in effect jump over it.
        end = next(end for end in range(index + 1, len(code))
                   if changes_lanes(code[end]) or target_of(code, end) or code[end].name == "s_endpgm")
        if changes_lanes(code[end]):
            return [(end, "skips"), (index + 1, "runs")]
    return [] if one.name == "s_endpgm" else [(index + 1, "")]


def flag_tested(one: Instruction) -> str | None:
    is_test = re.match(r"s_and(n2|_not1)?_b\d+ vcc\w*, exec\w*, s", str(one))
    return registers(one.operands[2])[0] if is_test else None


def flags_after(one: Instruction, flags: dict[str, bool], written: State, tested: set[str | None]) -> dict[str, bool]:
    """The compiler joins the two sides of a choice, and parts them again by a constant that each has set."""
    used = flag_tested(one)
    after = {name: value for name, value in flags.items() if name not in written and name != used}
    if used in flags:
        after["vcc_lo"] = flags[str(used)] == one.name.startswith("s_and_b")
    elif one.name.startswith("s_mov_b") and one.operands[1] in ("0", "-1") and next(iter(written)) in tested:
        after[next(iter(written))] = one.operands[1] == "-1"
    return after


def lane_after(one: Instruction, lane: str) -> str:
    """A wave runs both sides of a choice, but a lane that has run the first is "done", and skips the second."""
    if ELSE.match(str(one)):
        return "runs" if lane == "skips" else "done"
    return "runs" if re.match(r"s_or_b\d+ exec", str(one)) else lane


def find_leaks(kernel: Kernel, listing: str) -> list[str]:
    code, labels = parse(listing)
    first = sum(size * setting(listing, f"amdhsa_user_sgpr_{name}")
                for name, size in (("private_segment_buffer", 4), ("dispatch_ptr", 2), ("queue_ptr", 2)))
    following = [successors(code, labels, index) for index in range(len(code))]
    starts = set(labels.values()) | {target for targets in following for target, how in targets if how}
    tested = set(map(flag_tested, code))
    entries: dict[Path, State] = {}
    pending: set[Path] = set()
    findings: set[int] = set()

    def arrive(index: int, lane: str, flags: dict[str, bool], state: State) -> None:
        path = index, lane, tuple(sorted(flags.items()))
        known = entries.get(path, {})
        merged = known | {name: marks | known.get(name, NOTHING) for name, marks in state.items()}
        if merged != known:
            entries[path] = merged
            pending.add(path)

    arrive(0, "runs", {}, {f"s{first}": ARGUMENTS, f"s{first + 1}": ARGUMENTS, "v0": PUBLIC})
    while pending:
        path = min(pending)
        pending.remove(path)
        index, lane, flags, state = path[0], path[1], dict(path[2]), dict(entries[path])
        while True:
            one = code[index]
            written = effects(kernel, state, one) | (effects(kernel, state, one.partner) if one.partner else {})
            if "secret" in watched(state, one, written):
                findings.add(index)
            state.update(written)
            lane = lane_after(one, lane) if changes_lanes(one) else lane
            flags = flags_after(one, flags, written, tested)
            if following[index] != [(index + 1, "")] or index + 1 in starts:
                break
            index += 1
        targets = following[index]
        if one.name.startswith("s_cbranch_vcc") and "vcc_lo" in flags:
            targets = targets[:1] if flags.pop("vcc_lo") == one.name.endswith("nz") else targets[1:]
        for target, how in targets:
            is_away = lane == "done" and how == "runs"
            arrive(target, how or lane, flags,
                   {name: marks for name, marks in state.items() if not PER_LANE.fullmatch(name)} if is_away else state)
    return [f"{index}: {code[index]}" for index in sorted(findings)]
