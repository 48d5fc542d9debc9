"""Loads a kernel that was compiled for an AMD GPU, and runs its waves on tinygrad's emulator of the instructions."""
import ctypes
import struct
import subprocess
import tempfile
from pathlib import Path

import amd_code
import stand_ins
from test.mockgpu.amd import emu

FAMILIES = {"gfx1100": "rdna3", "gfx1201": "rdna4", "gfx942": "cdna"}
BARRIERS = {"S_BARRIER", "S_BARRIER_WAIT"}


class Step(ctypes.Structure):
    _fields_ = [("function", ctypes.c_void_p), ("memories", ctypes.c_uint8 * 6), ("is_barrier", ctypes.c_bool)]


def address_of(buffer):
    return buffer._buf.va_addr


class Program:
    def __init__(self, listing, target, library):
        self.family, self.library = FAMILIES[target], library
        text = listing.read_text()
        self.local_size = amd_code.setting(text, "amdhsa_group_segment_fixed_size")
        self.scratch_size = amd_code.setting(text, "amdhsa_private_segment_fixed_size")
        self.wave_size = amd_code.setting(text, "wavefront_size")
        self.has_dispatch = amd_code.setting(text, "amdhsa_user_sgpr_dispatch_ptr")
        with tempfile.NamedTemporaryFile() as linked:
            subprocess.check_call([*amd_code.clang_for(target), listing, "-o", linked.name])
            symbols = subprocess.check_output([amd_code.llvm_tool("llvm-nm"), linked.name], text=True)
            self.load(Path(linked.name).read_bytes())
        descriptor = next(int(line.split()[0], 16) for line in symbols.splitlines() if line.endswith(".kd"))
        self.entry = self.start + descriptor + struct.unpack_from("<q", self.image, descriptor + 16)[0]
        self.resources, = struct.unpack_from("<I", self.image, descriptor + 52)
        self.steps = (Step * (len(self.image) // 4))()

    def load(self, elf):
        table, size, count = struct.unpack_from("<Q14xHH", elf, 32)
        headers = (struct.unpack_from("<I4xQQ8xQQ", elf, table + size * index) for index in range(count))
        segments = [header[1:] for header in headers if header[0] == 1]
        self.image = ctypes.create_string_buffer(max(address + room for _, address, _, room in segments) + 16)
        self.start = ctypes.addressof(self.image)
        for offset, address, length, _ in segments:
            self.image[address:address + length] = elf[offset:offset + length]

    def prepare_step(self, wave):
        """Compiles the next instruction, or else runs it."""
        if stand_ins.run(wave, self.family):
            return
        (program, runtime), instruction = emu._decode_at(wave.pc, self.family)
        self.steps[(wave.pc - self.start) // 4] = Step(
            ctypes.cast(runtime.fxn, ctypes.c_void_p), tuple(program.arg.globals),
            emu._op_name(instruction) in BARRIERS)

    def run_to_barrier(self, wave, memories):
        """False once the wave has ended."""
        counter = ctypes.c_void_p(address_of(wave.sgpr_buf) + 4 * emu.PC_LO_IDX)
        while not self.library.run_wave(self.steps, self.start, len(self.image), memories, counter):
            if wave.pc == emu.ENDPGM_PC:
                return False
            if not 0 <= wave.pc - self.start < len(self.image):
                raise RuntimeError("a wave has jumped out of its code")
            self.prepare_step(wave)
        return True

    def run(self, given, work_items, group):
        if self.has_dispatch or self.wave_size != emu._wave_size(self.family):
            raise RuntimeError("the kernel is not one that this loader can start")
        # The runtime adds the groups' count and size, and the dimensions (code object version 5).
        added = struct.pack("<3I3H46xH", work_items // group, 1, 1, group, 1, 1, 1)
        arguments = ctypes.create_string_buffer(given + bytes(-len(given) % 8) + added, 512)
        for index in range(work_items // group):
            local = ctypes.create_string_buffer(b"\xa5" * self.local_size)
            waves = []
            for first in range(0, group, self.wave_size):
                wave = emu._init_wave(self.entry, first, group, group, 1, 1, ctypes.addressof(arguments),
                                      self.resources, self.scratch_size, self.family, index, 0, 0, None, self.wave_size)
                scratch = ctypes.create_string_buffer(b"\xa5" * (self.scratch_size * self.wave_size))
                memories = (ctypes.c_void_p * 7)(address_of(wave.sgpr_buf), address_of(wave.vgpr_buf), 0,
                                                 ctypes.addressof(local), ctypes.addressof(scratch),
                                                 address_of(wave.accvgpr_buf), 0)
                waves.append((wave, memories, scratch))
            while waves:
                waves = [one for one in waves if self.run_to_barrier(*one[:2])]
