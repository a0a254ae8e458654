"""Chooses the device. The study, never the device, decides the precision."""

import platform
from collections.abc import Iterator
from contextlib import contextmanager

import torch

from budgetxfer.errors import InputError

DTYPES = {"fp32": torch.float32, "bf16": torch.bfloat16, "fp16": torch.float16}


def choose_device(wanted: str = "auto", precision: str = "fp32") -> torch.device:
    has_gpu = torch.cuda.is_available()
    if wanted == "cuda" and not has_gpu:
        raise InputError(
            "A GPU was asked for and this worker sees none. Check the driver, the container runtime and that torch is "
            "a CUDA build, or ask for no GPU."
        )
    device = torch.device("cuda" if has_gpu and wanted != "cpu" else "cpu")
    if device.type == "cuda" and precision == "bf16" and not torch.cuda.is_bf16_supported(including_emulation=False):
        raise InputError(f"{describe(device)} has no bf16. Set 'training: {{precision: fp16}}' in the study.")
    return device


def autocast(device: torch.device, precision: str) -> torch.autocast:
    return torch.autocast(device.type, DTYPES[precision], enabled=precision != "fp32")


@contextmanager
def steady_memory(precision: str = "fp32") -> Iterator[None]:
    """oneDNN keeps a kernel for every shape that it meets, and every packed batch has a new one, so the heap grows.

    In float32 it is no faster than torch's own kernels.
    """
    was_enabled = torch.backends.mkldnn.enabled
    torch.backends.mkldnn.enabled = was_enabled and precision != "fp32"  # type: ignore[assignment]
    try:
        yield
    finally:
        torch.backends.mkldnn.enabled = was_enabled


def describe(device: torch.device) -> str:
    if device.type == "cuda":
        return torch.cuda.get_device_name(device)
    return f"{platform.machine()} CPU, {torch.get_num_threads()} thread{'s' * (torch.get_num_threads() > 1)}"
