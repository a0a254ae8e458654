import pytest
import torch

from budgetxfer import run_study
from budgetxfer.artifacts.runs import find_run, load_training
from budgetxfer.artifacts.store import open_store
from budgetxfer.errors import InputError
from budgetxfer.modeling.devices import choose_device, choose_precision
from tests.tiny import tiny_study


def pretend_gpu(monkeypatch, name, capability):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "get_device_name", lambda device: name)
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda device: capability)
    monkeypatch.setattr(
        torch.cuda, "is_bf16_supported", lambda including_emulation=True: including_emulation or capability >= (8, 0)
    )


def test_a_missing_gpu_is_an_error_when_one_was_asked_for(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    assert choose_device("auto").type == "cpu"
    with pytest.raises(InputError, match="sees none"):
        choose_device("cuda")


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
