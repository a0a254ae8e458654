import pytest
import torch

from budgetxfer import run_study
from budgetxfer.artifacts.runs import find_run, load_training
from budgetxfer.artifacts.store import open_store
from budgetxfer.errors import InputError
from budgetxfer.modeling import gpus
from budgetxfer.modeling.devices import choose_device, choose_precision
from tests.tiny import tiny_study

CUDA_13 = ["sm_75", "sm_80", "sm_86", "sm_90", "sm_100", "sm_120", "compute_120"]


def pretend_gpu(monkeypatch, name, capability, architectures=("sm_60", *CUDA_13)):
    monkeypatch.setattr(torch.version, "cuda", "13.0")
    monkeypatch.setattr(torch.cuda, "get_arch_list", lambda: architectures)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "get_device_name", lambda device: name)
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda device: capability)
    monkeypatch.setattr(
        torch.cuda, "is_bf16_supported", lambda including_emulation=True: including_emulation or capability >= (8, 0)
    )


def test_a_missing_gpu_is_an_error_when_one_was_asked_for(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(gpus, "installed_gpu", lambda: None)
    assert choose_device("auto").type == "cpu"
    with pytest.raises(InputError, match="sees none"):
        choose_device("cuda")


@pytest.mark.parametrize(("capability", "fits"), [((6, 0), False), ((7, 0), False), ((8, 9), True), ((13, 0), True)])
def test_a_gpu_that_the_build_has_no_code_for_is_refused(monkeypatch, capability, fits):
    pretend_gpu(monkeypatch, "Tesla", capability, CUDA_13)
    assert choose_device("cpu").type == "cpu"
    if fits:
        assert choose_device().type == "cuda"
    else:
        with pytest.raises(InputError, match=r"no code for the Tesla.*pip install torch==.*/cu126"):
            choose_device()


@pytest.mark.parametrize(
    ("cuda", "answers", "message"),
    [
        ("13.0", "T4 550.54.15 7.5", "driver, 550, is too old.*/cu126"),
        ("13.0", "T4 470.1", "Update the driver to 525.*/cu126"),
        (None, "A100 580.65 8.0", "for the CPU only.*/cu132"),
        (None, "V100 580.65 7.0", "for the CPU only.*/cu126"),
        (None, "K80 470.1 3.7", "No build"),
        ("13.0", "A100 580.65 8.0", "cannot start CUDA"),
    ],
)
def test_a_gpu_that_torch_does_not_see_is_never_passed_over_in_silence(monkeypatch, tmp_path, cuda, answers, message):
    cases = zip(("name", "driver_version", "compute_cap"), answers.split(), strict=False)
    script = "".join(f"*={field}) echo {answer};; " for field, answer in cases)
    (tmp_path / "nvidia-smi").write_text(f"#!/bin/sh\ncase $1 in {script}*) exit 2;; esac")
    (tmp_path / "nvidia-smi").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    monkeypatch.setattr(gpus, "installed_gpu", gpus.installed_gpu.__wrapped__)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(torch.version, "cuda", cuda)
    with pytest.raises(InputError, match=message):
        choose_device()
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    assert choose_device().type == "cpu"


@pytest.mark.parametrize(
    ("name", "capability", "expected"), [("A100", (8, 0), "bf16"), ("T4", (7, 5), "fp16"), ("GTX 1080", (6, 1), "fp32")]
)
def test_auto_takes_the_fastest_precision_of_a_gpu(monkeypatch, name, capability, expected):
    pretend_gpu(monkeypatch, name, capability)
    assert choose_precision("auto", choose_device()) == expected
    assert choose_precision("fp32", choose_device()) == "fp32"


@pytest.mark.parametrize(
    ("feature", "expected"), [("avx512_bf16", "bf16"), ("amx_bf16", "bf16"), ("avx512_f", "fp32"), ("avx2", "fp32")]
)
def test_auto_takes_bf16_only_on_a_cpu_that_has_it_in_hardware(monkeypatch, feature, expected):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {feature: True})
    monkeypatch.setattr(torch.backends.mkldnn, "is_available", lambda: True)
    assert choose_precision("auto", torch.device("cpu")) == expected


def test_an_impossible_precision_is_refused_before_the_run_starts(monkeypatch, tmp_path):
    study = tiny_study(tmp_path, training={"precision": "bf16"})
    pretend_gpu(monkeypatch, "Tesla T4", (7, 5))
    with pytest.raises(InputError, match=r"Tesla T4.*auto"):
        run_study(study, store=tmp_path / "store")
    assert not (tmp_path / "store").exists()


def test_the_record_says_which_precision_auto_came_to(tmp_path):
    study = tiny_study(tmp_path, strategies=["random-k"], training={"precision": "auto", "max_epochs": 1})
    run_study(study, store=tmp_path / "store")
    run = find_run(open_store(str(tmp_path / "store")))
    used = {load_training(run.store, cell.training).precision for cell in run.plan.cells}
    assert used == {choose_precision("auto", choose_device())}
