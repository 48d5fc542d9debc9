"""The checks of layers and of links, and the grouping of sources, on files with planted faults."""
import sys
import tempfile
import unittest
from pathlib import Path

sys.dont_write_bytecode = True
sys.path.insert(0, str(Path(__file__).parents[2] / "scripts"))
import check_layers  # noqa: E402
import check_links  # noqa: E402
import group_sources  # noqa: E402


class Layers(unittest.TestCase):
    def test_a_layer_uses_only_those_below_it(self):
        for path, header in ("host/backends/a.cpp", "host/core/b.h"), ("host/core/a.h", "host/error.h"), \
                ("tests/bench/a.cpp", "bench/b.h"), ("tests/opencl/a.cpp", "reference/b.h"):
            self.assertEqual(check_layers.faults_in(path, f'#include "{header}"\n'), [])
        for path, header in ("host/core/a.h", "host/backends/b.h"), ("host/crypto/a.h", "host/engine.h"), \
                ("emulator/a.h", "pkcs11/b.h"), ("clients/rsu/a.h", "host/core/b.h"), \
                ("network/server/a.h", "pkcs11/module/b.h"), ("tests/opencl/a.cpp", "bench/b.h"):
            self.assertEqual(check_layers.faults_in(path, f'#include "{header}"\n'),
                             [f"{path} may not include {header}"])

    def test_a_new_folder_must_be_given_its_place(self):
        self.assertIn("is in no layer", check_layers.faults_in("host/misc/a.h", "")[0])


class Links(unittest.TestCase):
    def test_missing_files_and_headings_are_found(self):
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "other.md").write_text("# A client's `key`\n\n## Twice\n\n## Twice\n\n```\n# Comment\n```\n")
            page = Path(folder, "page.md")
            page.write_text("# Top\n\n[good](other.md#a-clients-key) [good\ntoo](other.md#twice-1) [own](#top) "
                            "[web](https://example.org/x) `[code](gone.md)`\n\n"
                            "| a |\n|---|\n| [bad](other.md#comment) |\n\n![bad](gone.svg) [bad](#bottom)\n")
            self.assertEqual([fault.split(": ")[1] for fault in check_links.faults_in(page)],
                             ["other.md#comment leads to no heading", "gone.svg leads to no file",
                              "#bottom leads to no heading"])


class Groups(unittest.TestCase):
    def are_together(self, *texts):
        with tempfile.TemporaryDirectory() as folder:
            paths = [Path(folder, f"{number}.cpp") for number in range(len(texts))]
            for path, text in zip(paths, texts):
                path.write_text(text + "\n")
            return len(group_sources.grouped(paths)) == 1

    def test_a_private_name_reaches_no_other_file(self):
        for declaration in ("constexpr int taken = 1;", "std::map<int, std::pair<int, int>> taken;", "int taken[3];",
                            "[[noreturn]] void taken(int other) {", "template <class T>\nT taken(T other) {",
                            "class taken final : public Other {", "struct taken {", "using taken = int;",
                            "enum Kind { first, taken };", "using host::taken;", "#define taken 1"):
            first = f"namespace {{\n{declaration}\n}} // namespace"
            with self.subTest(declaration):
                self.assertFalse(self.are_together(first, "int f() { return taken(1); }"))
                self.assertTrue(self.are_together(first, 'int f(Other other) { return other.taken("taken"); }'))

    def test_a_using_directive_reaches_no_file_that_lacks_it(self):
        self.assertFalse(self.are_together("using namespace one;", "using namespace two;"))
        self.assertTrue(self.are_together("using namespace one;", "using namespace one;"))


if __name__ == "__main__":
    unittest.main()
