"""Chooses the device and the precision."""

import torch

from budgetxfer.errors import InputError
from budgetxfer.modeling.gpus import gpu_problem

DTYPES = {"fp32": torch.float32, "bf16": torch.bfloat16, "fp16": torch.float16}
_FIRST_WITH_TENSOR_CORES = (7, 0)


def choose_device(wanted: str = "auto") -> torch.device:
    if wanted == "cpu":
        return torch.device("cpu")
    if problem := gpu_problem():
        raise InputError(problem)
    has_gpu = torch.cuda.is_available()
    if wanted == "cuda" and not has_gpu:
        raise InputError(
            "A GPU was asked for and this worker sees none. Check the driver, the container runtime and that torch is "
            "a CUDA build, or ask for no GPU."
        )
    return torch.device("cuda" if has_gpu else "cpu")


def choose_precision(wanted: str, device: torch.device, model_type: str = "") -> str:
    """`auto` is the fastest that the hardware has. A CPU can emulate the others, and a GPU cannot."""
    if model_type == "deberta":  # its attention mask overflows in 16 bits
        return "fp32"
    if wanted == "bf16" and device.type == "cuda" and not _has_bf16(device):
        raise InputError(f"{describe(device)} has no bf16. Set 'training: {{precision: auto}}' in the study.")
    if wanted != "auto":
        return wanted
    if _has_bf16(device):
        return "bf16"
    if device.type == "cuda" and torch.cuda.get_device_capability(device) >= _FIRST_WITH_TENSOR_CORES:
        return "fp16"
    return "fp32"


def _has_bf16(device: torch.device) -> bool:
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    features = torch.cpu.get_capabilities()
    has_instructions = any(features.get(name) for name in ("avx512_bf16", "amx_bf16", "bf16"))
    return has_instructions and torch.backends.mkldnn.is_available()  # torch reaches them only through oneDNN


def autocast(device: torch.device, precision: str) -> torch.autocast:
    return torch.autocast(device.type, DTYPES[precision], enabled=precision != "fp32")


def describe(device: torch.device) -> str:
    if device.type == "cuda":
        return torch.cuda.get_device_name(device)
    features, threads = torch.cpu.get_capabilities(), torch.get_num_threads()
    name = features.get("cpu_name") or features["architecture"]
    return f"{name} CPU ({torch.backends.cpu.get_cpu_capability()}), {threads} {'threads' if threads > 1 else 'thread'}"
