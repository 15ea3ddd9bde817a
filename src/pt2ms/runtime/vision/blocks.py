"""The building blocks and the focal loss of `torchvision.ops`."""

from __future__ import annotations

from typing import Any

from mindspore import Tensor, nn, ops

from pt2ms.runtime.nn.activation_layers import ReLU
from pt2ms.runtime.nn.arguments import _pair
from pt2ms.runtime.nn.base import Layer, _filled
from pt2ms.runtime.nn.cells import named_children
from pt2ms.runtime.nn.classification_losses import binary_cross_entropy_with_logits
from pt2ms.runtime.nn.containers import ModuleDict, Sequential
from pt2ms.runtime.nn.convolution_layers import Conv2d
from pt2ms.runtime.nn.dropout import Dropout
from pt2ms.runtime.nn.linear import Linear
from pt2ms.runtime.nn.loss_reduction import _reduced_loss
from pt2ms.runtime.nn.normalization_layers import BatchNorm2d
from pt2ms.runtime.nn.pooling_layers import AdaptiveAvgPool2d
from pt2ms.runtime.tensor.sampling import rand


def _drop_batch_counter(_: nn.Cell, state: dict[str, Tensor], prefix: str, *rest: Any) -> None:
    state.pop(prefix + "num_batches_tracked", None)


class FrozenBatchNorm2d(Layer):
    """MindSpore has no such layer."""

    def __init__(self, num_features: int, eps: float = 1e-5) -> None:
        super().__init__()
        self.eps = eps
        for name, value in (("weight", 1), ("bias", 0), ("running_mean", 0), ("running_var", 1)):
            self.register_buffer(name, _filled((num_features,), value))
        self.register_load_state_dict_pre_hook(_drop_batch_counter)

    def construct(self, x: Tensor) -> Tensor:
        scale = self.weight * ops.rsqrt(self.running_var + self.eps)
        return x * scale.reshape(-1, 1, 1) + (self.bias - self.running_mean * scale).reshape(-1, 1, 1)


def stochastic_depth(input: Tensor, p: float, mode: str, training: bool = True) -> Tensor:
    """MindSpore has no such function."""
    if not 0 <= p <= 1 or mode not in ("batch", "row"):
        raise ValueError(f"Need 0 <= p <= 1 and mode 'batch' or 'row', but got {p} and {mode}")
    if not training or p == 0:
        return input
    kept = rand((input.shape[0] if mode == "row" else 1,) + (1,) * (input.ndim - 1)) >= float(p)
    return input * (kept.astype(input.dtype) / (float(1 - p) if p < 1 else 1))


class StochasticDepth(Layer):
    """MindSpore has no such layer."""

    def __init__(self, p: float, mode: str) -> None:
        super().__init__()
        self.p, self.mode = p, mode

    def construct(self, input: Tensor) -> Tensor:
        return stochastic_depth(input, self.p, self.mode, self.training)


class Conv2dNormActivation(Sequential):
    """MindSpore's `Conv2dBnAct` has other arguments and keys."""

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: Any = 3,
        stride: Any = 1,
        padding: Any = None,
        groups: int = 1,
        norm_layer: Any = BatchNorm2d,
        activation_layer: Any = ReLU,
        dilation: Any = 1,
        inplace: bool | None = True,
        bias: bool | None = None,
    ) -> None:
        if padding is None:
            padding = tuple((size - 1) // 2 * gap for size, gap in zip(_pair(kernel_size), _pair(dilation)))
        bias = norm_layer is None if bias is None else bias
        super().__init__(
            Conv2d(in_channels, out_channels, kernel_size, stride, padding, dilation, groups, bias)
        )
        if norm_layer is not None:
            self.append(norm_layer(out_channels))
        if activation_layer is not None:
            self.append(activation_layer())  # In place or not, nobody else holds its input.
        self.out_channels = out_channels


class SqueezeExcitation(Layer):
    """MindSpore has no such layer."""

    def __init__(
        self,
        input_channels: int,
        squeeze_channels: int,
        activation: Any = ReLU,
        scale_activation: Any = nn.Sigmoid,
    ) -> None:
        super().__init__()
        self.avgpool = AdaptiveAvgPool2d(1)
        self.fc1 = Conv2d(input_channels, squeeze_channels, 1)
        self.fc2 = Conv2d(squeeze_channels, input_channels, 1)
        self.activation, self.scale_activation = activation(), scale_activation()

    def _scale(self, input: Tensor) -> Tensor:
        return self.scale_activation(self.fc2(self.activation(self.fc1(self.avgpool(input)))))

    def construct(self, input: Tensor) -> Tensor:
        return input * self._scale(input)


class MLP(Sequential):
    """MindSpore has no such layer."""

    def __init__(
        self,
        in_channels: int,
        hidden_channels: list[int],
        norm_layer: Any = None,
        activation_layer: Any = ReLU,
        inplace: bool | None = None,
        bias: bool = True,
        dropout: float = 0.0,
    ) -> None:
        super().__init__()
        for index, (before, after) in enumerate(zip([in_channels, *hidden_channels], hidden_channels), 1):
            self.append(Linear(before, after, bias))
            if index < len(hidden_channels):
                self.extend(
                    [activation_layer()] if norm_layer is None else [norm_layer(after), activation_layer()]
                )
            self.append(Dropout(dropout))


class Permute(Layer):
    """MindSpore has no such layer."""

    def __init__(self, dims: list[int]) -> None:
        super().__init__()
        self.dims = dims

    def construct(self, x: Tensor) -> Tensor:
        return ops.permute(x, tuple(self.dims))


class IntermediateLayerGetter(ModuleDict):
    """MindSpore has no such layer."""

    def __init__(self, model: nn.Cell, return_layers: dict[str, str]) -> None:
        layers = list(named_children(model))
        names = [name for name, _ in layers]
        if not set(return_layers) <= set(names):
            raise ValueError("return_layers are not present in model")
        super().__init__(layers[: max(map(names.index, return_layers), default=0) + 1])
        self.return_layers = return_layers

    def construct(self, x: Tensor) -> Any:
        outputs = {}
        for name, layer in self.items():
            x = layer(x)
            if name in self.return_layers:
                outputs[self.return_layers[name]] = x
        return outputs


def sigmoid_focal_loss(
    inputs: Tensor, targets: Tensor, alpha: float = 0.25, gamma: float = 2, reduction: str = "none"
) -> Tensor:
    """MindSpore's `FocalLoss` is a loss over classes, without `alpha`."""
    chance = ops.sigmoid(inputs)
    miss = chance * (1 - targets) + (1 - chance) * targets
    losses = binary_cross_entropy_with_logits(inputs, targets, reduction="none") * miss**gamma
    if alpha >= 0:
        losses = losses * (alpha * targets + (1 - alpha) * (1 - targets))
    return _reduced_loss(losses, reduction)
