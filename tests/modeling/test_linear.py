import pytest
import torch
from torch import nn

from budgetxfer.modeling import linear


def layers(monkeypatch, *sizes, **options):
    monkeypatch.setattr(linear, "onednn_is_faster", linear.has_onednn)
    plain, ours = nn.Linear(*sizes, **options), nn.Linear(*sizes, **options)
    ours.load_state_dict(plain.state_dict())
    linear.use_fastest_linear(ours)
    return plain, ours


@pytest.mark.parametrize("shape", [(48, 96), (1, 96), (3, 7, 96)])
@pytest.mark.parametrize(("outputs", "bias"), [(200, True), (3, True), (1, False)])
def test_onednn_gives_the_result_and_gradients_of_the_plain_layer(monkeypatch, shape, outputs, bias):
    inputs, weights = torch.randn(shape, requires_grad=True), torch.randn(*shape[:-1], outputs)

    def result_and_gradients(layer):
        result = layer(inputs)
        return result, torch.autograd.grad((result * weights).sum(), [inputs, *layer.parameters()])

    torch.testing.assert_close(*map(result_and_gradients, layers(monkeypatch, 96, outputs, bias=bias)))


def test_lower_precisions_take_the_plain_path(monkeypatch):
    plain, ours = layers(monkeypatch, 8, 4)
    inputs = torch.randn(5, 8)
    with torch.autocast("cpu", torch.bfloat16):
        torch.testing.assert_close(ours(inputs), plain(inputs), rtol=0, atol=0)


@pytest.mark.parametrize(
    ("features", "has_onednn", "expected"),
    [
        (["sse4a", "avx512_f"], True, True),  # AMD Zen 4
        (["sse4a", "avx512_f"], False, False),
        (["sse4a", "avx2"], True, False),  # AMD Zen 3
        (["avx512_f"], True, False),  # Intel
        (["neon"], True, False),
    ],
)
def test_onednn_is_chosen_by_what_the_processor_has(monkeypatch, features, has_onednn, expected):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: dict.fromkeys(features, True))
    monkeypatch.setattr(linear, "has_onednn", lambda: has_onednn)
    assert linear.onednn_is_faster() == expected
