"""The reader of NVIDIA's machine code, on listings with planted leaks."""
import sys
import tempfile
import unittest
from pathlib import Path

sys.dont_write_bytecode = True
sys.path.insert(0, str(Path(__file__).parents[2] / "scripts"))
from secret_branches import choose_kernels, find_leaks, read_kernels  # noqa: E402

KERNELS = read_kernels()

# R8 is a word of the key, and R9 an item's size.
START = ["LDC.64 R2, c[0x0][0x210]", "IADD3 R4, P0, R2, c[0x0][0x230], RZ", "IMAD.X R5, RZ, RZ, R3, P0",
         "IADD3 R6, P0, R2, c[0x0][0x220], RZ", "IMAD.X R7, RZ, RZ, R3, P0",
         "LDG.E R8, desc[UR4][R4.64]", "LDG.E R9, desc[UR4][R6.64+0x4]"]


def leaks(*lines, kernel="suci_open"):
    listing = [line if line.endswith(":") else f"/*{number:04x}*/ {line} ;"
               for number, line in enumerate([*START, *lines, "EXIT"])]
    return [finding.split()[1] for finding in find_leaks(KERNELS[kernel], "\n".join(listing))]


def exit_on(register):
    return [f"ISETP.NE.AND P1, PT, {register}, RZ, PT", "@P1 EXIT"]


class Leaks(unittest.TestCase):
    def test_a_branch_on_the_key_is_found_and_one_on_a_size_is_not(self):
        self.assertEqual(leaks(*exit_on("R8")), ["EXIT"])
        self.assertEqual(leaks(*exit_on("R9")), [])
        self.assertEqual(leaks("MOV R8, R9", *exit_on("R8")), [])
        self.assertEqual(leaks(*exit_on("R8"), kernel="milenage"), [])

    def test_a_packets_orders_are_public_and_may_be_divided(self):
        self.assertEqual(leaks("MUFU.RCP R8, R9", *exit_on("R9"), kernel="zuc_mac"), [])
        self.assertEqual(leaks("MUFU.RCP R0, R8", *exit_on("R8"), kernel="zuc_mac"), ["MUFU.RCP", "EXIT"])

    def test_an_address_from_the_key_is_found(self):
        self.assertEqual(leaks("IMAD.WIDE.U32 R10, R8, 0x4, R6", "LDG.E R0, desc[UR4][R10.64]"), ["LDG.E"])
        self.assertEqual(leaks("STG.E desc[UR4][R6.64], R8"), [])

    def test_marks_pass_through_the_stack_carries_doubles_and_guards(self):
        self.assertEqual(leaks("STL [R1+0x4], R8", "LDL.64 R10, [R1]", *exit_on("R11")), ["EXIT"])
        self.assertEqual(leaks("STL [R1+0x4], R8", "LDL.64 R10, [R1]", *exit_on("R10")), [])
        self.assertEqual(leaks("IADD3 RZ, P2, R8, R9, RZ", "IMAD.X R0, RZ, RZ, R9, P2", *exit_on("R0")), ["EXIT"])
        self.assertEqual(leaks("MOV R11, R8", "DADD R12, R10, R10", *exit_on("R13")), ["EXIT"])
        self.assertEqual(leaks("ISETP.NE.AND P2, PT, R8, RZ, PT", "@P2 MOV R9, RZ", *exit_on("R9")), ["EXIT"])

    def test_a_guarded_write_clears_a_mark_only_under_the_same_guard(self):
        cleared = ["ISETP.NE.AND P2, PT, R9, RZ, PT", "@P2 MOV R8, R6"]
        self.assertEqual(leaks(*cleared, "@P2 STG.E desc[UR4][R8.64], R0"), [])
        self.assertEqual(leaks(*cleared, "@!P2 STG.E desc[UR4][R8.64], R0"), ["STG.E"])
        self.assertEqual(leaks(*cleared, cleared[0], "@P2 STG.E desc[UR4][R8.64], R0"), ["STG.E"])

    def test_marks_come_round_a_loop(self):
        loop = [".L_x_0:", *exit_on("R0"), "MOV R0, R8", "BRA `(.L_x_0)"]
        self.assertEqual(leaks(*loop), ["EXIT"])

    def test_an_unknown_instruction_stops_the_check(self):
        self.assertRaises(ValueError, leaks, "ATOMG.E R0, R8")


class Coverage(unittest.TestCase):
    built = {name for name, kernel in KERNELS.items() if kernel.is_for_device}

    def test_the_kernels_that_hold_keys_are_chosen(self):
        chosen = choose_kernels(KERNELS, self.built)
        self.assertLessEqual({"x25519_agree", "milenage", "mldsa_commit", "zuc_mac"}, chosen)
        self.assertFalse({"ecdsa_multiply", "mldsa_secrets", "kuznyechik_keys"} & chosen)

    def test_a_new_kernel_that_says_nothing_of_itself_must_be_checked(self):
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "newcomer.cl").write_text("STAGE(newcomer) {}\n")
            kernels = KERNELS | read_kernels(Path(folder))
        self.assertRaisesRegex(ValueError, "no code for newcomer", choose_kernels, kernels, self.built)
        self.assertIn("newcomer", choose_kernels(kernels, self.built | {"newcomer"}))

    def test_code_with_no_source_stops_the_check(self):
        self.assertRaisesRegex(ValueError, "named stranger", choose_kernels, KERNELS, self.built | {"stranger"})
        self.assertNotIn("bufferFill", choose_kernels(KERNELS, self.built | {"bufferFill"}))


if __name__ == "__main__":
    unittest.main()
