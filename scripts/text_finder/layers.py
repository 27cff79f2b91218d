"""What the two networks share: their kind of layer, and training further from an export."""

from pathlib import Path
from typing import Any

import onnx
import torch
from torch import nn


def layer(
    inputs: int, outputs: int, size: Any, stride: int, padding: Any, gap: int = 1
) -> list[Any]:
    convolution = nn.Conv2d(inputs, outputs, size, stride, padding, gap, bias=False)
    return [convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True)]


def resume(model: Any, start: Path, pictures: Any) -> None:
    """Take an exported network's weights, and unfold the batch normalisation from them."""
    graph = onnx.load(start).graph
    stored = {
        each.name: torch.tensor(onnx.numpy_helper.to_array(each)) for each in graph.initializer
    }
    folded = [[stored[name] for name in n.input[1:]] for n in graph.node if n.op_type == "Conv"]
    for index, (weight, bias) in enumerate(folded[:-1]):
        convolution, norm = model[3 * index], model[3 * index + 1]
        lengths = weight.flatten(1).norm(dim=1).view(-1, 1, 1, 1)
        convolution.weight.data.copy_(weight / lengths.clamp(1e-6))
        sums = nn.functional.conv2d(
            pictures, weight, bias, convolution.stride, convolution.padding, convolution.dilation
        )
        norm.weight.data.copy_(sums.std((0, 2, 3)))
        norm.bias.data.copy_(sums.mean((0, 2, 3)))
        pictures = sums.relu()
    last, (weight, bias) = model[3 * len(folded) - 3], folded[-1]
    copies = len(last.bias) // len(bias)  # a new output starts as a copy of the old one
    last.weight.data.copy_(weight.repeat(copies, 1, 1, 1))
    last.bias.data.copy_(bias.repeat(copies))
