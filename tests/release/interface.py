"""Fails if the interface is not the one in interface.txt: symbols, structures, constants, options and messages.

Usage: interface.py BUILD [--add]. With --add, what is new is written there. A line that has gone or changed breaks
programs that were written for a release, so nothing here removes one. A structure whose size is passed may grow.
"""
import json
import re
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
HEADERS = ["aka.h", "arpf.h", "batch.h", "luna.h", "pdcp.h", "rsu.h", "sidf.h", "v2x.h"]


def output_of(*words, given=""):
    return subprocess.run(words, input=given, stdout=subprocess.PIPE, text=True, check=True).stdout


def symbols(build):
    for library in "libclhsm.so", "libclhsm-sidf.so.1", "libclhsm-arpf.so.1", "libclhsm-rsu.so.1":
        names = output_of("nm", "--dynamic", "--defined-only", "--just-symbols", build / "lib" / library).split()
        yield from (f"{library} {name}" for name in names if "_private_" not in name)


def declarations():
    """Those that the headers add to PKCS#11's own."""
    compiler = ["clang", "-xc", f"-I{ROOT}/include", *output_of("pkg-config", "--cflags", "p11-kit-1").split(), "-"]
    source = "".join(f"#include <clhsm/{name}>\n" for name in HEADERS)
    text = "".join((ROOT / "include/clhsm" / name).read_text() for name in HEADERS)
    macros = output_of(*compiler, "-E", "-dM", given=source).splitlines()
    own = set(re.findall(r"^#define (\w+) ", text, re.M))
    yield from (line for line in macros if line.split()[1] in own)

    def tree_of(given):
        return json.loads(output_of(*compiler, "-fsyntax-only", "-Xclang", "-ast-dump=json", given=given))["inner"]

    others = "#include <stddef.h>\n#include <stdint.h>\n#include <clhsm/cryptoki.h>\n"
    for node in tree_of(others + source)[len(tree_of(others)):]:
        parts = node.get("inner", [])
        if node["kind"] == "RecordDecl" and parts:
            fields = (f"{part['type']['qualType']} {part['name']}" for part in parts if part["kind"] == "FieldDecl")
            yield f"struct {node['name']}: {'; '.join(fields)}"
        elif node["kind"] == "EnumDecl":
            value = -1
            for part in (part for part in parts if part["kind"] == "EnumConstantDecl"):
                stated = re.search(r'"value": "(-?\d+)"', json.dumps(part))
                value = int(stated[1]) if stated else value + 1
                yield f"enum {part['name']} = {value}"
        elif node["kind"] in ("FunctionDecl", "TypedefDecl"):
            yield f"{node['name']}: {node['type']['qualType']}"


def options(program):
    script = output_of(program, "--bash-completion")
    for command, names in re.findall(r"'([^'/]*)/'\*\) words='[^']*' options='([^']*)'", script):
        yield from (f"{command} {name}" for name in names.split())


def messages():
    text = re.sub(r"//.*", "", (ROOT / "network/clhsm.proto").read_text())
    for name, body in re.findall(r"^(?:message|enum|service) (\w+) {(.*?)^}", text, re.M | re.S):
        yield from (f"clhsm.proto {name}: {' '.join(line.split())}" for line in body.split(";")[:-1])


def has_grown(line, found):
    is_sized = ": size_t size; " in line or line.startswith("struct clhsm_rsu_result:")
    return is_sized and any(other.startswith(line + "; ") for other in found)


def main():
    build = Path(sys.argv[1])
    record = HERE / "interface.txt"
    recorded = set(record.read_text().splitlines())
    found = {*symbols(build), *declarations(), *messages()}
    for program in "clhsm", "clhsm-bench", "clhsmd":
        if (build / "bin" / program).exists():
            found.update(options(build / "bin" / program))
        else:
            print(f"{program} was not built, so its options are skipped")
            found.update(line for line in recorded if line.startswith(program + " "))
    recorded = {line for line in recorded if not has_grown(line, found)}
    if sys.argv[2:] == ["--add"]:
        recorded |= found
        record.write_text("".join(line + "\n" for line in sorted(recorded)))
    for word, lines in ("gone or changed", recorded - found), ("not recorded", found - recorded):
        for line in sorted(lines):
            print(f"{word}: {line}")
    sys.exit(found != recorded)


main()
