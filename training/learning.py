"""What the two networks' training shares: options, the optimiser, and saved weights."""

import argparse
import time
from collections.abc import Callable, Sequence
from pathlib import Path

import cv2
import numpy as np
import onnx
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

OTHER_RATE = 0.2  # of the matrices' rate, for biases and the like
DECAY = 0.02
WARM_STEPS, REPORT_STEPS = 60, 500


def read_options(description: str) -> tuple[argparse.Namespace, dict[str, NDArray]]:
    parser = argparse.ArgumentParser(description=description.splitlines()[0])
    parser.add_argument("scenes", nargs="+")
    parser.add_argument("--steps", type=int, required=True)
    parser.add_argument("--rate", type=float, default=0.01)
    parser.add_argument("--afresh", action="store_true", help="not from the bundled weights")
    parser.add_argument("--state", type=Path, help="a file to keep progress in, and resume from")
    options = parser.parse_args()
    torch.manual_seed(0)
    torch.set_num_threads(1)
    cv2.setNumThreads(1)
    files = [np.load(each) for each in options.scenes]
    return options, {name: np.concatenate([each[name] for each in files]) for name in files[0]}


def learn(
    network: nn.Module,
    next_loss: Callable[[], Tensor],
    check: Callable[[], str],
    options: argparse.Namespace,
) -> None:
    network.to(memory_format=torch.channels_last)
    done, steps = 0, options.steps
    if options.state and options.state.exists():
        done, weights = torch.load(options.state)
        network.load_state_dict(weights)
    print(f"step {done}: {check()}", flush=True)
    hidden = (each for each in network.modules() if isinstance(each, nn.Conv2d))
    momenta = {each.weight: torch.zeros_like(each.weight) for each in hidden if each.bias is None}
    others = [each for each in network.parameters() if each not in momenta]
    optimiser = torch.optim.AdamW(others, betas=(0.9, 0.98), weight_decay=0, fused=True)
    for step in range(done + 1, steps + 1):
        share = min((step - done) / WARM_STEPS, 1, 1.3 * (1 - step / steps) + 0.01)
        optimiser.param_groups[0]["lr"] = share * options.rate * OTHER_RATE
        network.train().zero_grad()
        next_loss().backward()
        optimiser.step()
        step_orthogonally(momenta, share * options.rate)
        if step % REPORT_STEPS == 0 or step == steps:
            print(f"step {step}, {time.process_time():.0f} s: {check()}", flush=True)
            if options.state:
                torch.save((step, network.state_dict()), options.state)


@torch.no_grad()
def step_orthogonally(momenta: dict[Tensor, Tensor], rate: float) -> None:
    """The Muon optimiser: each matrix moves by its momentum, made nearly orthogonal."""
    for weight, momentum in momenta.items():
        momentum.lerp_(weight.grad, 0.1)
        step = weight.grad.lerp(momentum, 0.9).reshape(len(weight), -1)
        step = step / (step.norm() + 1e-7)
        for _ in range(5):
            square = step @ step.T
            step = 3.4445 * step + (2.0315 * square @ square - 4.775 * square) @ step
        weight.mul_(1 - rate * DECAY).sub_(step.reshape(weight.shape), alpha=rate)


@torch.no_grad()
def take_up(network: nn.Module, paths: Sequence[Path], *inputs: Tensor) -> None:
    """Give `network` the weights of saved parts, in which each normalisation is folded away.

    They are unfolded by the statistics of `inputs`, one layer after another as those pass.
    """
    saved, folded = [], []
    for graph in (onnx.load(path).graph for path in paths):
        values = {each.name: onnx.numpy_helper.to_array(each) for each in graph.initializer}
        convolutions = (node for node in graph.node if node.op_type == "Conv")
        saved += [[torch.tensor(values[name]) for name in node.input[1:]] for node in convolutions]

    def load(module: nn.Module, passing: tuple[Tensor]) -> None:
        if isinstance(module, nn.Conv2d):
            weight, bias = saved.pop(0)
            if module.bias is None:
                scale = weight.flatten(1).norm(dim=1).clamp(min=1e-6)
                weight = weight / scale[:, None, None, None]
                folded[:] = scale, bias
            else:
                module.bias.copy_(bias)
            module.weight.copy_(weight)
        elif isinstance(module, nn.BatchNorm2d):
            module.running_var, module.running_mean = torch.var_mean(passing[0], dim=(0, 2, 3))
            module.weight.copy_(folded[0] * (module.running_var + module.eps).sqrt())
            module.bias.copy_(folded[0] * module.running_mean + folded[1])

    hooks = [module.register_forward_pre_hook(load) for module in network.modules()]
    network.eval()(*inputs)
    for hook in hooks:
        hook.remove()


def export(
    part: nn.Module, shape: tuple[int, ...], path: Path, outputs: list[str] | None = None
) -> None:
    plain = part.eval().to(memory_format=torch.contiguous_format)
    options = {"output_names": outputs, "opset_version": 13, "dynamo": False}
    torch.onnx.export(plain, (torch.zeros(shape),), str(path), **options)
