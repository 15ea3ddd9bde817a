"""VGG and AlexNet of `torchvision.models`, with the same keys."""

from __future__ import annotations

from functools import partial
from typing import Any

from mindspore import Tensor, nn, ops

from pt2ms.runtime.nn.activation_layers import ReLU
from pt2ms.runtime.nn.base import Layer
from pt2ms.runtime.nn.cells import modules
from pt2ms.runtime.nn.containers import Sequential
from pt2ms.runtime.nn.convolution_layers import Conv2d
from pt2ms.runtime.nn.dropout import Dropout
from pt2ms.runtime.nn.init import init_normal_, kaiming_normal_, zeros_
from pt2ms.runtime.nn.linear import Linear
from pt2ms.runtime.nn.normalization_layers import BatchNorm2d
from pt2ms.runtime.nn.pooling_layers import AdaptiveAvgPool2d, MaxPool2d
from pt2ms.runtime.vision.pretrained import (
    AlexNet_Weights,
    VGG11_BN_Weights,
    VGG11_Weights,
    VGG13_BN_Weights,
    VGG13_Weights,
    VGG16_BN_Weights,
    VGG16_Weights,
    VGG19_BN_Weights,
    VGG19_Weights,
    _published_model,
)

_VGG_WIDTHS = (64, 128, 256, 512, 512)
_VGG_DEPTHS = {"A": (1, 1, 2, 2, 2), "B": (2, 2, 2, 2, 2), "D": (2, 2, 3, 3, 3), "E": (2, 2, 4, 4, 4)}
vgg_cfgs = {
    name: [item for width, depth in zip(_VGG_WIDTHS, depths) for item in [*[width] * depth, "M"]]
    for name, depths in _VGG_DEPTHS.items()
}


class _PooledClassifier(Layer):
    def construct(self, x: Tensor) -> Tensor:
        return self.classifier(ops.flatten(self.avgpool(self.features(x)), start_dim=1))


class VGG(_PooledClassifier):
    """MindSpore ships no models."""

    def __init__(
        self, features: nn.Cell, num_classes: int = 1000, init_weights: bool = True, dropout: float = 0.5
    ) -> None:
        super().__init__()
        self.features = features
        self.avgpool = AdaptiveAvgPool2d((7, 7))
        self.classifier = Sequential()
        for width in (512 * 7 * 7, 4096):
            self.classifier.extend([Linear(width, 4096), ReLU(), Dropout(dropout)])
        self.classifier.append(Linear(4096, num_classes))
        for cell in modules(self) if init_weights else ():
            if isinstance(cell, Conv2d):
                kaiming_normal_(cell.weight, mode="fan_out", nonlinearity="relu")
            elif isinstance(cell, nn.Linear):
                init_normal_(cell.weight, 0, 0.01)
            if isinstance(cell, (Conv2d, nn.Linear)) and cell.bias is not None:
                zeros_(cell.bias)


def vgg_layers(cfg: list[Any], batch_norm: bool = False) -> Sequential:
    """MindSpore ships no models."""
    features, channels = Sequential(), 3
    for width in cfg:
        if width == "M":
            features.append(MaxPool2d(2, 2))
        else:
            features.append(Conv2d(channels, width, 3, padding=1))
            features.extend([BatchNorm2d(width), ReLU()] if batch_norm else [ReLU()])
            channels = width
    return features


def _build_vgg(name: str, batch_norm: bool, **options: Any) -> VGG:
    return VGG(vgg_layers(vgg_cfgs[name], batch_norm), **options)


class AlexNet(_PooledClassifier):
    """MindSpore ships no models."""

    def __init__(self, num_classes: int = 1000, dropout: float = 0.5) -> None:
        super().__init__()
        self.features = Sequential()
        for convolution, pooled in (
            (Conv2d(3, 64, 11, 4, 2), True),
            (Conv2d(64, 192, 5, 1, 2), True),
            (Conv2d(192, 384, 3, 1, 1), False),
            (Conv2d(384, 256, 3, 1, 1), False),
            (Conv2d(256, 256, 3, 1, 1), True),
        ):
            self.features.extend([convolution, ReLU(), MaxPool2d(3, 2)] if pooled else [convolution, ReLU()])
        self.avgpool = AdaptiveAvgPool2d((6, 6))
        self.classifier = Sequential()
        for width in (256 * 6 * 6, 4096):
            self.classifier.extend([Dropout(dropout), Linear(width, 4096), ReLU()])
        self.classifier.append(Linear(4096, num_classes))


def alexnet(*args: Any, **kwargs: Any) -> nn.Cell:
    """MindSpore ships no models."""
    return _published_model(AlexNet, AlexNet_Weights, *args, **kwargs)


def vgg11(*args: Any, **kwargs: Any) -> nn.Cell:
    """MindSpore ships no models."""
    return _published_model(partial(_build_vgg, "A", False), VGG11_Weights, *args, **kwargs)


def vgg11_bn(*args: Any, **kwargs: Any) -> nn.Cell:
    """MindSpore ships no models."""
    return _published_model(partial(_build_vgg, "A", True), VGG11_BN_Weights, *args, **kwargs)


def vgg13(*args: Any, **kwargs: Any) -> nn.Cell:
    """MindSpore ships no models."""
    return _published_model(partial(_build_vgg, "B", False), VGG13_Weights, *args, **kwargs)


def vgg13_bn(*args: Any, **kwargs: Any) -> nn.Cell:
    """MindSpore ships no models."""
    return _published_model(partial(_build_vgg, "B", True), VGG13_BN_Weights, *args, **kwargs)


def vgg16(*args: Any, **kwargs: Any) -> nn.Cell:
    """MindSpore ships no models."""
    return _published_model(partial(_build_vgg, "D", False), VGG16_Weights, *args, **kwargs)


def vgg16_bn(*args: Any, **kwargs: Any) -> nn.Cell:
    """MindSpore ships no models."""
    return _published_model(partial(_build_vgg, "D", True), VGG16_BN_Weights, *args, **kwargs)


def vgg19(*args: Any, **kwargs: Any) -> nn.Cell:
    """MindSpore ships no models."""
    return _published_model(partial(_build_vgg, "E", False), VGG19_Weights, *args, **kwargs)


def vgg19_bn(*args: Any, **kwargs: Any) -> nn.Cell:
    """MindSpore ships no models."""
    return _published_model(partial(_build_vgg, "E", True), VGG19_BN_Weights, *args, **kwargs)
