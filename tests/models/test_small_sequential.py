import copy
import pickle

import pytest
import torch
from torch import nn

import harness
from harness.models.adam import Adam


def starter():
    return [
        *(nn.Conv2d(3, 16, 2), nn.ReLU(), nn.MaxPool2d(2), nn.Conv2d(16, 32, 2), nn.ReLU()),
        *(nn.Flatten(), nn.Linear(64, 9), nn.Tanh(), nn.Linear(9, 1)),
    ]


COMPILED = {
    "starter": starter,
    "oblong": lambda: [harness.SmallConv2d(3, 5, (3, 2), (2, 1)), nn.Conv2d(5, 2, 1)],
    "overlapping pool": lambda: [nn.MaxPool2d((3, 2), 1), nn.Tanh(), nn.Conv2d(3, 7, 3, 2)],
}
LEFT_TO_TORCH = {
    "padding": lambda: [nn.Conv2d(3, 4, 3, padding=1)],
    "same": lambda: [nn.Conv2d(3, 4, 3, padding="same")],
    "dilation": lambda: [nn.Conv2d(3, 4, 2, dilation=2)],
    "groups": lambda: [nn.Conv2d(3, 6, 2, groups=3)],
    "no bias": lambda: [nn.Conv2d(3, 4, 2, bias=False)],
    "ceiling": lambda: [nn.Conv2d(3, 4, 1), nn.MaxPool2d(2, ceil_mode=True)],
    "last axis": lambda: [nn.Conv2d(3, 4, 1), nn.Linear(5, 2)],
    "dense": lambda: [nn.Flatten(), nn.Linear(105, 2)],
    "other layer": lambda: [nn.Conv2d(3, 4, 2), nn.GELU()],
    "large": lambda: [nn.Conv2d(3, 3, 1), nn.Flatten(), nn.Linear(105, 80_000)],
}


def is_compiled(result):
    return "Compiled" in result.grad_fn.name()


@pytest.mark.parametrize("needs_input", [False, True])
@pytest.mark.parametrize("count", [1, 8, 19])
@pytest.mark.parametrize("name", COMPILED | LEFT_TO_TORCH)
def test_it_has_torchs_results_and_gradients(name, count, needs_input):
    torch.manual_seed(0)
    layers = (COMPILED | LEFT_TO_TORCH)[name]()
    ours, plain = harness.SmallSequential(*layers), nn.Sequential(*layers)
    # Few distinct codes, laid out as the trainer's are, so that pooling meets ties.
    x = torch.randint(2, (count, 7, 5, 3)).float().permute(0, 3, 1, 2).requires_grad_(needs_input)
    with torch.inference_mode():
        torch.testing.assert_close(ours(x), plain(x))
    assert is_compiled(ours(x)) == (name in COMPILED)
    wanted, mix = [*ours.parameters(), *[x] * needs_input], torch.randn_like(plain(x))
    gradients = [torch.autograd.grad(net(x), wanted, mix) for net in (ours, plain)]
    torch.testing.assert_close(*gradients, atol=1e-4, rtol=1e-4)


def test_it_follows_changes_to_its_layers():
    net, x = harness.SmallSequential(nn.Conv2d(3, 4, 1)), torch.randn(2, 3, 2, 2)
    net(x)
    net.append(nn.Tanh())
    net[0].weight = nn.Parameter(torch.randn(6, 3, 1, 1))
    net[0].bias = nn.Parameter(torch.randn(6))
    for each in (net, pickle.loads(pickle.dumps(net)), copy.deepcopy(net).double()):
        given = x.to(each[0].weight.dtype)
        torch.testing.assert_close(each(given), each[0](given).tanh())


def test_hooks_still_run():
    net, seen = harness.SmallSequential(nn.Conv2d(3, 4, 1)), []
    net[0].register_forward_hook(lambda *_: seen.append(1))
    net(torch.ones(2, 3, 2, 2))
    assert seen == [1]


@pytest.mark.parametrize("shape", [(2, 4, 7, 5), (2, 3, 1, 5), (2, 3, 7, 7), (2, 3)])
def test_an_input_that_does_not_fit_gets_torchs_error(shape):
    with pytest.raises(RuntimeError):
        harness.SmallSequential(*starter())(torch.ones(shape))


def test_it_follows_its_weights_through_training_and_copying():
    net, x = harness.SmallSequential(*starter()), torch.randn(4, 3, 7, 5)
    first = net(x)
    twin, optimizer = copy.deepcopy(net), Adam(net)
    for _ in range(2):
        optimizer.minimize(net(x).sum(), lr=0.1)
    torch.testing.assert_close(net(x), nn.Sequential(*net)(x))
    assert torch.equal(twin(x), first) and not torch.allclose(net(x), first)


def test_a_nan_is_not_pooled_away():
    net = harness.SmallSequential(nn.Conv2d(1, 1, 1), nn.ReLU(), nn.MaxPool2d(2))
    x = torch.eye(4).masked_fill(torch.eye(4, dtype=bool), torch.nan).view(4, 1, 2, 2)
    assert net(x).isnan().all()
