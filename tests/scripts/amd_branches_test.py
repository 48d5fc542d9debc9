"""The reader of AMD's machine code, on listings with planted leaks."""
import sys
import unittest
from pathlib import Path

sys.dont_write_bytecode = True
sys.path.insert(0, str(Path(__file__).parents[2] / "scripts"))
from amd_branches import find_leaks  # noqa: E402
from kernel_builds import read_kernels  # noqa: E402

KERNELS = read_kernels()

# s[6:7] points to the key, and s[4:5] to the places. s8 and v8 are a word of the key, and v9 is an item's size.
START = ["s_load_b64 s[2:3], s[0:1], 0x0", "s_load_b32 s4, s[0:1], 0x10", "s_load_b32 s6, s[0:1], 0x20",
         "s_add_u32 s4, s2, s4", "s_addc_u32 s5, s3, 0", "s_add_u32 s6, s2, s6", "s_addc_u32 s7, s3, 0",
         "s_load_b32 s8, s[6:7], 0x0", "v_mov_b32_e32 v8, s8", "global_load_b32 v9, v0, s[4:5] offset:4"]
IF = ["v_cmp_eq_u32_e32 vcc_lo, 0, v9", "s_and_saveexec_b32 s20, vcc_lo"]
END_IF = "s_or_b32 exec_lo, exec_lo, s20"


def leaks(*lines, kernel="suci_open"):
    listing = "\n".join(["", "it:", *START, *lines, ".Lend:", "s_endpgm", ".amdhsa_kernel it"])
    return [finding.split()[1] for finding in find_leaks(KERNELS[kernel], listing)]


def branch_on(register):
    return [f"s_cmp_eq_u32 {register}, 0", "s_cbranch_scc1 .Lend"]


def load_at(register):
    return f"global_load_b32 v30, {register}, s[2:3]"


class Leaks(unittest.TestCase):
    def test_a_branch_on_the_key_is_found_unless_that_word_is_public(self):
        self.assertEqual(leaks(*branch_on("s8")), ["s_cbranch_scc1"])
        self.assertEqual(leaks(*branch_on("s8"), kernel="milenage"), [])
        later_word = ["s_add_u32 s6, s6, 64", "s_load_b32 s8, s[6:7], 0x0"]
        self.assertEqual(leaks(*later_word, *branch_on("s8"), kernel="milenage"), ["s_cbranch_scc1"])
        self.assertEqual(leaks("v_cmp_eq_u32_e32 vcc_lo, 0, v8", "s_cbranch_vccz .Lend"), ["s_cbranch_vccz"])

    def test_lanes_that_are_switched_off_by_the_key_are_found(self):
        self.assertEqual(leaks("v_cmpx_eq_u32_e32 0, v8"), ["v_cmpx_eq_u32"])
        self.assertEqual(leaks("v_mov_b32_e32 v9, v8", *IF), ["s_and_saveexec_b32"])
        self.assertEqual(leaks(*IF, "v_cmp_eq_u32_e64 s9, 0, v8", "v_cndmask_b32_e64 v1, v2, v3, s9"), [])

    def test_an_address_from_the_key_is_found(self):
        self.assertEqual(leaks(load_at("v8"), "ds_load_b32 v1, v8", "s_load_b32 s9, s[2:3], s8"),
                         ["global_load_b32", "ds_load_b32", "s_load_b32"])
        self.assertEqual(leaks(load_at("v9"), "global_store_b32 v9, v8, s[2:3]", "ds_store_b32 v9, v8"), [])

    def test_marks_pass_through_spills_carries_and_both_halves_of_a_dual_issue(self):
        for path in (["scratch_store_b32 off, v8, off offset:4", "scratch_load_b64 v[10:11], off, off"],
                     ["v_writelane_b32 v20, s8, 1", "v_writelane_b32 v20, s4, 2", "v_readlane_b32 s9, v20, 1",
                      "v_mov_b32_e32 v11, s9"],
                     ["v_add_co_u32 v1, s9, v8, v9", "v_add_co_ci_u32_e64 v11, null, 0, v9, s9"],
                     ["s_lshr_b32 s9, s8, 1", "s_mov_b32 s9, 0", "s_cselect_b32 s9, 1, 2", "v_mov_b32_e32 v11, s9"],
                     ["v_dual_mov_b32 v8, v9 :: v_dual_mov_b32 v11, v8"],
                     ["v_mov_b32_e32 v11, v8", "v_mov_b16_e32 v11.l, 0"],
                     ["v_swap_b32 v8, v11"]):
            self.assertEqual(leaks(*path, load_at("v11")), ["global_load_b32"], path)
            self.assertEqual(leaks(*path, load_at("v10")), [], path)

    def test_a_lane_that_is_switched_off_keeps_its_secret(self):
        self.assertEqual(leaks(*IF, "v_mov_b32_e32 v8, v9", load_at("v8"), END_IF), [])
        self.assertEqual(leaks(*IF, "v_mov_b32_e32 v8, v9", END_IF, load_at("v8")), ["global_load_b32"])

    def test_a_lane_takes_one_side_of_a_choice_and_the_scalars_take_both(self):
        first = [*IF, "s_xor_b32 s20, exec_lo, s20", "s_cbranch_execz .Lelse", "v_mov_b32_e32 v9, v8",
                 "s_mov_b32 s9, s8", ".Lelse:", "s_and_not1_saveexec_b32 s20, s20"]
        self.assertEqual(leaks(*first, load_at("v9"), END_IF), [])
        self.assertEqual(leaks(*first, "v_mov_b32_e32 v9, 0", END_IF, load_at("v9")), ["global_load_b32"])
        self.assertEqual(leaks(*first, "s_load_b32 s10, s[2:3], s9", END_IF), ["s_load_b32"])

    def test_a_constant_flag_decides_its_branch(self):
        for flag, found in ("0", []), ("-1", ["global_load_b32"]), ("s4", ["global_load_b32"]):
            self.assertEqual(leaks(f"s_mov_b32 s9, {flag}", "s_and_b32 vcc_lo, exec_lo, s9", "s_cbranch_vccz .Lend",
                                   load_at("v8")), found)

    def test_marks_come_round_a_loop(self):
        self.assertEqual(leaks(".Lloop:", *branch_on("s9"), "s_mov_b32 s9, s8", "s_branch .Lloop"), ["s_cbranch_scc1"])

    def test_an_unknown_instruction_stops_the_check(self):
        for unknown in "flat_load_b32 v1, v[2:3]", "s_swappc_b64 s[30:31], s[4:5]", "v_readlane_b32 s9, v1, s8":
            self.assertRaises(ValueError, leaks, unknown)


if __name__ == "__main__":
    unittest.main()
