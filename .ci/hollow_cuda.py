"""Writes hollow wheels of the large GPU packages in this environment, and prints the pins of all other packages.

PyPI's torch needs 4 GB of them. The test images never see a GPU, and would take ten minutes more to build and load.
A hollow library has the real one's symbols, so that torch loads, and each function stops the program.
"""

import re
import subprocess
import sys
import tempfile
from importlib.metadata import Distribution, distribution
from pathlib import Path
from zipfile import ZipFile

LARGE = re.compile(r"triton|nvidia-(cublas|cuda-nvrtc|cudnn|cufft|cusolver|cusparse|nccl|nvjitlink|nvshmem)")
FUNCTION, DATA = "void %s(void) { __builtin_trap(); }\n", "char %s[64];\n"


def output(*command: str | Path) -> str:
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def hollow_library(real: Path) -> bytes:
    symbols = re.findall(r" ([TWBD]) (\w+)(?:@@(\S+))?$", output("nm", "--dynamic", real), re.MULTILINE)
    with tempfile.TemporaryDirectory() as folder:
        source, versions, library = (Path(folder, name) for name in ("source.c", "versions", real.name))
        source.write_text("".join((FUNCTION if kind in "TW" else DATA) % name for kind, name, _ in symbols))
        versions.write_text(f"{symbols[0][2]} {{ *; }};")
        output("gcc", "-shared", "-fPIC", f"-Wl,-soname={real.name},--version-script={versions}", source, "-o", library)
        return library.read_bytes()


def write_hollow_wheel(package: Distribution, linked: str, folder: Path) -> None:
    stem = f"{package.name.replace('-', '_')}-{package.version}"
    with ZipFile(folder / f"{stem}-py3-none-any.whl", "w") as wheel:
        wheel.writestr(f"{stem}.dist-info/METADATA", package.read_text("METADATA") or "")
        wheel.writestr(f"{stem}.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
        wheel.writestr(f"{stem}.dist-info/RECORD", "")
        for file in package.files or ():
            if f"/{file} (" in linked:
                wheel.writestr(str(file), hollow_library(Path(file.locate())))


linked = output("ldd", str(distribution("torch").locate_file("torch/lib/libtorch_python.so")))
for pin in Path("constraints.txt").read_text().splitlines():
    if LARGE.match(pin):
        write_hollow_wheel(distribution(pin.partition("==")[0]), linked, Path(sys.argv[1]))
    else:
        print(pin)
