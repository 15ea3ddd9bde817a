"""The ResNet family of `torchvision.models`, with the same keys."""

from __future__ import annotations

from functools import partial
from typing import Any

from mindspore import Tensor, nn, ops

from pt2ms.runtime.nn.activation_layers import ReLU
from pt2ms.runtime.nn.base import Layer
from pt2ms.runtime.nn.cells import modules
from pt2ms.runtime.nn.containers import Sequential
from pt2ms.runtime.nn.convolution_layers import Conv2d
from pt2ms.runtime.nn.init import kaiming_normal_, zeros_
from pt2ms.runtime.nn.linear import Linear
from pt2ms.runtime.nn.normalization_layers import BatchNorm2d
from pt2ms.runtime.nn.pooling_layers import AdaptiveAvgPool2d, MaxPool2d
from pt2ms.runtime.vision.pretrained import (
    ResNet18_Weights,
    ResNet34_Weights,
    ResNet50_Weights,
    ResNet101_Weights,
    ResNet152_Weights,
    ResNeXt50_32X4D_Weights,
    ResNeXt101_32X8D_Weights,
    ResNeXt101_64X4D_Weights,
    Wide_ResNet50_2_Weights,
    Wide_ResNet101_2_Weights,
    _published_model,
)


def conv3x3(in_planes: int, out_planes: int, stride: int = 1, groups: int = 1, dilation: int = 1) -> nn.Cell:
    """MindSpore ships no models."""
    return Conv2d(in_planes, out_planes, 3, stride, dilation, dilation, groups, bias=False)


def conv1x1(in_planes: int, out_planes: int, stride: int = 1) -> nn.Cell:
    """MindSpore ships no models."""
    return Conv2d(in_planes, out_planes, 1, stride, bias=False)


class _ResidualBlock(Layer):
    def __init__(
        self,
        inplanes: int,
        planes: int,
        stride: int = 1,
        downsample: nn.Cell | None = None,
        groups: int = 1,
        base_width: int = 64,
        dilation: int = 1,
        norm_layer: Any = None,
    ) -> None:
        super().__init__()
        self._add_branch(inplanes, planes, stride, groups, base_width, dilation, norm_layer or BatchNorm2d)
        self.downsample, self.stride = downsample, stride

    def construct(self, x: Tensor) -> Tensor:
        return self.relu(self._branch(x) + (x if self.downsample is None else self.downsample(x)))


class BasicBlock(_ResidualBlock):
    """MindSpore ships no models."""

    expansion = 1

    def _add_branch(
        self, inplanes: int, planes: int, stride: int, groups: int, base_width: int, dilation: int, norm: Any
    ) -> None:
        if (groups, base_width, dilation) != (1, 64, 1):
            raise ValueError("BasicBlock supports only groups=1, base_width=64 and dilation=1")
        self.conv1, self.bn1 = conv3x3(inplanes, planes, stride), norm(planes)
        self.relu = ReLU()
        self.conv2, self.bn2 = conv3x3(planes, planes), norm(planes)

    def _branch(self, x: Tensor) -> Tensor:
        return self.bn2(self.conv2(self.relu(self.bn1(self.conv1(x)))))


class Bottleneck(_ResidualBlock):
    """MindSpore ships no models."""

    expansion = 4

    def _add_branch(
        self, inplanes: int, planes: int, stride: int, groups: int, base_width: int, dilation: int, norm: Any
    ) -> None:
        width = planes * base_width // 64 * groups
        self.conv1, self.bn1 = conv1x1(inplanes, width), norm(width)
        self.conv2, self.bn2 = conv3x3(width, width, stride, groups, dilation), norm(width)
        self.conv3, self.bn3 = conv1x1(width, planes * self.expansion), norm(planes * self.expansion)
        self.relu = ReLU()

    def _branch(self, x: Tensor) -> Tensor:
        narrow = self.relu(self.bn1(self.conv1(x)))
        return self.bn3(self.conv3(self.relu(self.bn2(self.conv2(narrow)))))


class ResNet(Layer):
    """MindSpore ships no models."""

    def __init__(
        self,
        block: Any,
        layers: list[int],
        num_classes: int = 1000,
        zero_init_residual: bool = False,
        groups: int = 1,
        width_per_group: int = 64,
        replace_stride_with_dilation: list[bool] | None = None,
        norm_layer: Any = None,
    ) -> None:
        super().__init__()
        dilated = replace_stride_with_dilation or [False] * 3
        if len(dilated) != 3:
            raise ValueError(f"replace_stride_with_dilation needs three values, but got {dilated}")
        self._norm_layer = norm_layer or BatchNorm2d
        self.inplanes, self.dilation, self.groups, self.base_width = 64, 1, groups, width_per_group
        self.conv1 = Conv2d(3, 64, 7, 2, 3, bias=False)
        self.bn1 = self._norm_layer(64)
        self.relu = ReLU()
        self.maxpool = MaxPool2d(3, 2, 1)
        self.layer1 = self._make_layer(block, 64, layers[0])
        for stage, dilate in enumerate(dilated, 1):
            stack = self._make_layer(block, 64 << stage, layers[stage], stride=2, dilate=dilate)
            setattr(self, f"layer{stage + 1}", stack)
        self.avgpool = AdaptiveAvgPool2d((1, 1))
        self.fc = Linear(512 * block.expansion, num_classes)
        for cell in modules(self):
            if isinstance(cell, Conv2d):
                kaiming_normal_(cell.weight, mode="fan_out", nonlinearity="relu")
            elif zero_init_residual and isinstance(cell, _ResidualBlock):
                zeros_((cell.bn3 if isinstance(cell, Bottleneck) else cell.bn2).weight)

    def _make_layer(
        self, block: Any, planes: int, blocks: int, stride: int = 1, dilate: bool = False
    ) -> Sequential:
        norm, width, first_dilation = self._norm_layer, planes * block.expansion, self.dilation
        if dilate:
            self.dilation, stride = self.dilation * stride, 1
        shortcut = None
        if stride != 1 or self.inplanes != width:
            shortcut = Sequential(conv1x1(self.inplanes, width, stride), norm(width))
        first = block(
            self.inplanes, planes, stride, shortcut, self.groups, self.base_width, first_dilation, norm
        )
        self.inplanes = width
        options = {"groups": self.groups, "base_width": self.base_width, "dilation": self.dilation}
        return Sequential(
            first, *[block(width, planes, norm_layer=norm, **options) for _ in range(blocks - 1)]
        )

    def _forward_impl(self, x: Tensor) -> Tensor:
        x = self.maxpool(self.relu(self.bn1(self.conv1(x))))
        x = self.layer4(self.layer3(self.layer2(self.layer1(x))))
        return self.fc(ops.flatten(self.avgpool(x), start_dim=1))

    def construct(self, x: Tensor) -> Tensor:
        return self._forward_impl(x)


def resnet18(*args: Any, **kwargs: Any) -> nn.Cell:
    """MindSpore ships no models."""
    return _published_model(partial(ResNet, BasicBlock, [2, 2, 2, 2]), ResNet18_Weights, *args, **kwargs)


def resnet34(*args: Any, **kwargs: Any) -> nn.Cell:
    """MindSpore ships no models."""
    return _published_model(partial(ResNet, BasicBlock, [3, 4, 6, 3]), ResNet34_Weights, *args, **kwargs)


def resnet50(*args: Any, **kwargs: Any) -> nn.Cell:
    """MindSpore ships no models."""
    return _published_model(partial(ResNet, Bottleneck, [3, 4, 6, 3]), ResNet50_Weights, *args, **kwargs)


def resnet101(*args: Any, **kwargs: Any) -> nn.Cell:
    """MindSpore ships no models."""
    return _published_model(partial(ResNet, Bottleneck, [3, 4, 23, 3]), ResNet101_Weights, *args, **kwargs)


def resnet152(*args: Any, **kwargs: Any) -> nn.Cell:
    """MindSpore ships no models."""
    return _published_model(partial(ResNet, Bottleneck, [3, 8, 36, 3]), ResNet152_Weights, *args, **kwargs)


def resnext50_32x4d(*args: Any, **kwargs: Any) -> nn.Cell:
    """MindSpore ships no models."""
    return _published_model(
        partial(ResNet, Bottleneck, [3, 4, 6, 3], groups=32, width_per_group=4),
        ResNeXt50_32X4D_Weights,
        *args,
        **kwargs,
    )


def resnext101_32x8d(*args: Any, **kwargs: Any) -> nn.Cell:
    """MindSpore ships no models."""
    return _published_model(
        partial(ResNet, Bottleneck, [3, 4, 23, 3], groups=32, width_per_group=8),
        ResNeXt101_32X8D_Weights,
        *args,
        **kwargs,
    )


def resnext101_64x4d(*args: Any, **kwargs: Any) -> nn.Cell:
    """MindSpore ships no models."""
    return _published_model(
        partial(ResNet, Bottleneck, [3, 4, 23, 3], groups=64, width_per_group=4),
        ResNeXt101_64X4D_Weights,
        *args,
        **kwargs,
    )


def wide_resnet50_2(*args: Any, **kwargs: Any) -> nn.Cell:
    """MindSpore ships no models."""
    return _published_model(
        partial(ResNet, Bottleneck, [3, 4, 6, 3], width_per_group=128),
        Wide_ResNet50_2_Weights,
        *args,
        **kwargs,
    )


def wide_resnet101_2(*args: Any, **kwargs: Any) -> nn.Cell:
    """MindSpore ships no models."""
    return _published_model(
        partial(ResNet, Bottleneck, [3, 4, 23, 3], width_per_group=128),
        Wide_ResNet101_2_Weights,
        *args,
        **kwargs,
    )
