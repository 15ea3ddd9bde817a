"""`torchvision.ops` and `torchvision.models`."""

from pt2ms.mappings.row import call, constant, layer, unsupported

_FUNCTIONS = """
    box_area box_convert box_iou generalized_box_iou distance_box_iou complete_box_iou clip_boxes_to_image
    generalized_box_iou_loss distance_box_iou_loss complete_box_iou_loss masks_to_boxes sigmoid_focal_loss
    roi_align roi_pool deform_conv2d
"""
_LAYERS = "RoIAlign RoIPool DeformConv2d FrozenBatchNorm2d Conv2dNormActivation SqueezeExcitation MLP"
_PUBLISHED = """
    ResNet18 ResNet34 ResNet50 ResNet101 ResNet152 ResNeXt50_32X4D ResNeXt101_32X8D ResNeXt101_64X4D
    Wide_ResNet50_2 Wide_ResNet101_2 VGG11 VGG11_BN VGG13 VGG13_BN VGG16 VGG16_BN VGG19 VGG19_BN AlexNet
"""
_CONVERT_SOURCE = "copy its file from torchvision's source into your project, and convert that with pt2ms"

ROWS = {
    **{f"torchvision.ops.{name}": call(helper=name) for name in _FUNCTIONS.split()},
    **{f"torchvision.ops.{name}": layer(helper=name) for name in _LAYERS.split()},
    **{
        f"torchvision.ops.{name}": call(helper=name, returns="selection")
        for name in ("nms", "batched_nms", "remove_small_boxes")
    },
    "torchvision.ops.stochastic_depth": call(helper="stochastic_depth", returns="view"),
    "torchvision.ops.StochasticDepth": layer(helper="StochasticDepth", returns="view"),
    "torchvision.ops.Permute": layer(helper="Permute", returns="view"),
    "torchvision.ops.*": unsupported(_CONVERT_SOURCE),
    **{
        f"torchvision.models.{name.lower()}": call(helper=name.lower(), returns="cell")
        for name in _PUBLISHED.split()
    },
    **{
        f"torchvision.models.{name}_Weights": constant(f"ms_compat.{name}_Weights")
        for name in _PUBLISHED.split()
    },
    **{f"torchvision.models.{name}": layer(helper=name) for name in ("ResNet", "VGG", "AlexNet")},
    **{f"torchvision.models.resnet.{name}": layer(helper=name) for name in ("BasicBlock", "Bottleneck")},
    **{
        f"torchvision.models.resnet.{name}": call(helper=name, returns="cell")
        for name in ("conv1x1", "conv3x3")
    },
    "torchvision.models.vgg.make_layers": call(helper="vgg_layers", returns="cell"),
    "torchvision.models.vgg.cfgs": constant("ms_compat.vgg_cfgs"),
    "torchvision.models._utils.IntermediateLayerGetter": layer(
        helper="IntermediateLayerGetter", returns="unknown"
    ),
    "torchvision.models.*": unsupported(_CONVERT_SOURCE),
}
