"""What tinygrad's emulator lacks, or does otherwise than AMD's manuals say. Importing this mends it."""
import ctypes
import functools
import re
import struct

from test.mockgpu.amd import emu

# The emulator has no cache for this to invalidate, and cannot decode it.
BUFFER_GL0_INV = struct.pack("<Q", 0xe0ac0000)
# All of the host's memory once more, as bytes. It is a wave's seventh.
BYTES = emu.UOp.param(6, emu.dtypes.uint8, (1 << 46,))

used = set()
decode = functools.cache(emu.decode_inst)


def run(wave, family):
    """Runs the wave's next instruction if the emulator cannot."""
    if ctypes.string_at(wave.pc, 8) == BUFFER_GL0_INV:
        used.add("buffer_gl0_inv")
        wave.pc += 8
        return True
    instruction = decode(ctypes.string_at(wave.pc, 16), family)
    name = emu._op_name(instruction).lower()
    if name not in ("s_getpc_b64", "global_inv"):
        return False
    used.add(name)
    wave.pc += instruction.size()
    if name == "s_getpc_b64":
        for half in range(2):
            wave._write_sgpr(instruction.sdst.offset + half, wave.pc >> 32 * half)
    return True


def mended_pseudocode(operation, original=emu.get_pcode):
    """The emulator takes all 32 bits of a 24-bit operand, and rounds the address of 16 bits down."""
    text = re.sub(r"(S\d)\.u24", r"(\1.u32 & 0xffffffU)", original(operation))
    text = re.sub(r"(S\d)\.i24", r"((\1.i32 << 8) >> 8)", text)
    if operation.name.startswith("GLOBAL_LOAD"):
        text = re.sub(r"(MEM\[\w+\])\.u16", r"16'U(\1.u32 & 0xffffU)", text)
    if text != original(operation):
        used.add(re.sub(r"_e\d+$", "", operation.name.lower()))
    return text


def store_at_any_address(_words, address, value, is_active, _address_bits, bits):
    """The emulator rounds a word's address down."""
    used.add("global_store at an odd address")
    return emu._mem_store_bytes(BYTES, address, emu._to_u32(value), is_active, bits)


emu.get_pcode = mended_pseudocode
emu._mem_store = store_at_any_address
