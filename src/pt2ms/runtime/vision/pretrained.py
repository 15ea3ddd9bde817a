"""The published weights of the `torchvision.models` that are converted."""

from __future__ import annotations

import enum
from collections.abc import Callable
from typing import Any

from mindspore import nn

from pt2ms.runtime.checkpoints.hub import load_state_dict_from_url
from pt2ms.runtime.nn.state import load_state_dict


class _Weights(enum.Enum):
    """A member's value is the name of its file."""

    @property
    def url(self) -> str:
        return f"https://download.pytorch.org/models/{self.value}.pth"

    def get_state_dict(self, *args: Any, **kwargs: Any) -> Any:
        return load_state_dict_from_url(self.url, *args, **kwargs)

    def transforms(self) -> Any:
        raise NotImplementedError("weights.transforms(): compose Resize, CenterCrop, ToTensor and Normalize")


def _weights_enum(name: str, *files: str) -> Any:
    members = {f"IMAGENET1K_V{version}": file for version, file in enumerate(files, 1)}
    return _Weights(name, {**members, "DEFAULT": files[-1]})  # type: ignore[call-arg]


def _published_model(
    build: Callable[..., nn.Cell],
    published: Any,
    pretrained: Any = False,
    progress: bool = True,
    *,
    weights: Any = None,
    **options: Any,
) -> nn.Cell:
    model, weights = build(**options), weights or pretrained
    if not weights:
        return model
    if isinstance(weights, str):
        weights = published[weights.rpartition(".")[2]]
    elif not isinstance(weights, _Weights):
        weights = published.IMAGENET1K_V1  # What the old `pretrained=True` means.
    load_state_dict(model, weights.get_state_dict(progress=progress, check_hash=True))
    return model


ResNet18_Weights = _weights_enum("ResNet18_Weights", "resnet18-f37072fd")
ResNet34_Weights = _weights_enum("ResNet34_Weights", "resnet34-b627a593")
ResNet50_Weights = _weights_enum("ResNet50_Weights", "resnet50-0676ba61", "resnet50-11ad3fa6")
ResNet101_Weights = _weights_enum("ResNet101_Weights", "resnet101-63fe2227", "resnet101-cd907fc2")
ResNet152_Weights = _weights_enum("ResNet152_Weights", "resnet152-394f9c45", "resnet152-f82ba261")
ResNeXt50_32X4D_Weights = _weights_enum(
    "ResNeXt50_32X4D_Weights", "resnext50_32x4d-7cdf4587", "resnext50_32x4d-1a0047aa"
)
ResNeXt101_32X8D_Weights = _weights_enum(
    "ResNeXt101_32X8D_Weights", "resnext101_32x8d-8ba56ff5", "resnext101_32x8d-110c445d"
)
ResNeXt101_64X4D_Weights = _weights_enum("ResNeXt101_64X4D_Weights", "resnext101_64x4d-173b62eb")
Wide_ResNet50_2_Weights = _weights_enum(
    "Wide_ResNet50_2_Weights", "wide_resnet50_2-95faca4d", "wide_resnet50_2-9ba9bcbe"
)
Wide_ResNet101_2_Weights = _weights_enum(
    "Wide_ResNet101_2_Weights", "wide_resnet101_2-32ee1156", "wide_resnet101_2-d733dc28"
)
VGG11_Weights = _weights_enum("VGG11_Weights", "vgg11-8a719046")
VGG11_BN_Weights = _weights_enum("VGG11_BN_Weights", "vgg11_bn-6002323d")
VGG13_Weights = _weights_enum("VGG13_Weights", "vgg13-19584684")
VGG13_BN_Weights = _weights_enum("VGG13_BN_Weights", "vgg13_bn-abd245e5")
VGG16_Weights = _weights_enum("VGG16_Weights", "vgg16-397923af")
VGG16_BN_Weights = _weights_enum("VGG16_BN_Weights", "vgg16_bn-6c64b313")
VGG19_Weights = _weights_enum("VGG19_Weights", "vgg19-dcbb9e9d")
VGG19_BN_Weights = _weights_enum("VGG19_BN_Weights", "vgg19_bn-c79401a0")
AlexNet_Weights = _weights_enum("AlexNet_Weights", "alexnet-owt-7be5be79")
