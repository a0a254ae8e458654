"""Why torch cannot use this machine's NVIDIA GPU, and which build of torch can."""

import os
import subprocess
from functools import cache
from typing import NamedTuple

import torch

# The oldest driver and the oldest compute capability that each build of torch supports.
_BUILDS = {"cu132": (580, 7.5), "cu126": (525, 5.0)}
_OR_CPU = "To use the CPU instead, set BUDGETXFER_DEVICE=cpu."


class Gpu(NamedTuple):
    name: str
    driver: int
    capability: float | None  # an old driver does not tell


def gpu_problem() -> str | None:
    """None if torch can use the GPU, or if there is none."""
    if torch.cuda.is_available():
        major, minor = torch.cuda.get_device_capability(0)
        if torch.version.cuda is None or _has_kernels(major, minor):  # the first is a build for AMD's GPUs
            return None
        gpu = Gpu(torch.cuda.get_device_name(0), _BUILDS["cu126"][0], major + minor / 10)
        return f"This build of torch has no code for the {gpu.name}. {_advice(gpu)}"
    if os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1") or not (found := installed_gpu()):
        return None
    if torch.version.cuda is None:
        return f"This machine has a {found.name}, but this build of torch is for the CPU only. {_advice(found)}"
    if found.driver < _BUILDS["cu132" if torch.version.cuda.startswith("13") else "cu126"][0]:
        cause = f"its driver, {found.driver}, is too old for torch's CUDA {torch.version.cuda}"
        return f"torch cannot use the {found.name}: {cause}. {_advice(found)}"
    fix = "Check CUDA_VISIBLE_DEVICES, or restart the machine if its driver was just updated."
    return f"torch cannot start CUDA on the {found.name}. {fix} {_OR_CPU}"


def _has_kernels(major: int, minor: int) -> bool:
    """Compiled code runs on later GPUs of its generation, and `compute_` code on every later one."""
    built = [(name[:2], divmod(int(name.partition("_")[2].rstrip("af")), 10)) for name in torch.cuda.get_arch_list()]
    return not built or any(its <= (major, minor) and (kind != "sm" or its[0] == major) for kind, its in built)


def _advice(gpu: Gpu) -> str:
    if gpu.capability and gpu.capability < _BUILDS["cu126"][1]:
        return f"No build of this version of torch supports that GPU. {_OR_CPU}"
    is_too_new = (gpu.capability or 0) >= 10  # for CUDA 12.6
    driver, capability = _BUILDS["cu132"]
    build = "cu132" if is_too_new or (gpu.driver >= driver and (gpu.capability or 0) >= capability) else "cu126"
    update = f"Update the driver to {_BUILDS[build][0]} or later. " if gpu.driver < _BUILDS[build][0] else ""
    wanted = f"torch=={torch.__version__.partition('+')[0]}+{build}"
    command = f"pip install {wanted} --index-url https://download.pytorch.org/whl/{build}"
    return f"{update}Install the build that fits with `{command}`. {_OR_CPU}"


@cache
def installed_gpu() -> Gpu | None:
    name, driver, capability = map(_ask_driver, ("name", "driver_version", "compute_cap"))
    if not (name and driver[:1].isdigit()):
        return None
    return Gpu(name, int(driver.partition(".")[0]), float(capability) if capability[:1].isdigit() else None)


def _ask_driver(field: str) -> str:
    command = ["nvidia-smi", f"--query-gpu={field}", "--format=csv,noheader"]
    try:
        return (
            subprocess.run(command, capture_output=True, text=True, timeout=20, check=True)
            .stdout.split("\n")[0]
            .strip()
        )
    except (OSError, subprocess.SubprocessError):
        return ""
