"""What the kernels' sources say of themselves (see opencl/base/stage.h), and the ways in which the host builds them."""
import hashlib
import os
import re
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

OPENCL = Path(__file__).resolve().parents[1] / "opencl"
# By their offsets, which follow from STAGE_ENTRY in opencl/base/stage.h and PACKET_ENTRY in opencl/base/packets.h.
ARGUMENTS = {0x0: "block", 0x4: "block", 0x10: "places", 0x20: "key"}
PACKET_ARGUMENTS = {0x10: "places", 0x14: "places"}
# It reads a table by the digits of a public scalar, and so shows that a check for leaks can find something.
CONTROL = "ecdsa_check"


@dataclass
class Kernel:
    name: str
    path: Path
    defined: dict[str, str]
    is_checked: bool
    is_for_device: bool
    public_key_size: int
    arguments: dict[int, str]


def read_kernels(folder: Path = OPENCL / "kernels") -> dict[str, Kernel]:
    kernels = {}
    for file in sorted(folder.rglob("*.cl")):
        source = file.read_text()
        defined = dict(re.findall(r"^#define (\w+) (\d+)$", source, re.M))
        arguments = ARGUMENTS if re.search(r"^STAGE\(", source, re.M) else PACKET_ARGUMENTS
        kernels[file.stem] = Kernel(
            name=file.stem,
            path=file,
            defined=defined,
            is_checked=not {"READS_NO_SECRET", "SHOWS_REJECTIONS", "HOST_ONLY"} & defined.keys(),
            is_for_device="HOST_ONLY" not in defined,
            public_key_size=4 * int(defined.get("PUBLIC_KEY_WORDS", 0)),
            arguments={**arguments, 0x18: "places"} if "READS_SLOT_COUNT" in defined else arguments)
    return kernels


@dataclass
class Build:
    kernel: Kernel
    in_doubles: bool
    in_teams: bool = False

    def __str__(self) -> str:
        return f"{self.kernel.name}, {'double' if self.in_doubles else 'integer'}{', teams' if self.in_teams else ''}"

    def options(self) -> list[str]:
        """As in host/opencl/programs.cpp, for a GPU that is not NVIDIA's."""
        return ["-cl-std=CL1.2", "-DLANES=1", f"-DFIELD_F64={self.in_doubles:d}", "-DNO_STACK=1", f"-I{OPENCL}",
                *(["-DIN_TEAMS=1"] if self.in_teams else [])]


def all_builds(in_doubles: bool) -> list[Build]:
    kernels = [kernel for kernel in read_kernels().values() if kernel.is_for_device]
    return [Build(kernel, in_doubles, in_teams) for kernel in kernels for in_teams in (False, True)
            if not in_teams or "SPREADS" in kernel.defined]


def kept_listing(build: Build, target: str, folder: Path, inputs: list[bytes], make: Callable[[Path], str]) -> Path:
    """The folder keeps it, under a name that changes with `inputs`. `make` gets an empty folder to work in."""
    path = folder / f"{build.kernel.name}.{target}.{hashlib.sha256(repr(inputs).encode()).hexdigest()[:16]}.s"
    if not path.exists():
        with tempfile.TemporaryDirectory(dir=folder.resolve()) as own:
            Path(own, "listing").write_text(make(Path(own)))
            os.replace(f"{own}/listing", path)
    return path
