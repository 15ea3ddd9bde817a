"""torchvision is no test dependency, so each reference here is worked out by hand or written in PyTorch."""

import math

import mindspore
import numpy as np
import pytest
import torch
from harness import as_function, assert_close, load_converted, ms_compat, randn
from torch.nn.functional import conv2d, grid_sample, pad

BOXES = np.array([[0, 0, 2, 2], [1, 1, 3, 3], [0, 0, 2, 1], [5, 5, 6, 7]], np.float32)


def converted(code, **inputs):
    run = load_converted(as_function("from torchvision import models, ops\n" + code, inputs))[0].run
    return run(**{name: mindspore.Tensor(value) for name, value in inputs.items()})


ASPECT = 4 / math.pi**2 * (math.atan(1) - math.atan(2)) ** 2


@pytest.mark.parametrize(
    ("code", "want"),
    [
        ("ops.boxes.box_area(b)", [4.0, 4, 2, 2]),
        ("ops.box_iou(b[:1], b)", [[1, 1 / 7, 0.5, 0]]),
        ("ops.box_iou(b[:2], b[:0])", [[], []]),
        ("ops.generalized_box_iou(b[:1], b[1:2])", [[1 / 7 - 2 / 9]]),
        ("ops.distance_box_iou(b[:1], b[1:2])", [[1 / 7 - 2 / 18]]),
        ("ops.complete_box_iou(b[:1], b[2:3])", [[0.5 - 1 / 32 - ASPECT**2 / (0.5 + ASPECT)]]),
        ("ops.generalized_box_iou_loss(b[:1], b[1:2])", [6 / 7 + 2 / 9]),
        ("ops.distance_box_iou_loss(b[:1], b[1:2], 'sum')", 6 / 7 + 2 / 18),
        ("ops.complete_box_iou_loss(b[:1], b[2:3], 'mean')", 0.5 + 1 / 32 + ASPECT**2 / (0.5 + ASPECT)),
        ("ops.complete_box_iou_loss(b[:0], b[:0], 'mean')", 0.0),
        ("ops.box_convert(b[3:], 'xyxy', 'cxcywh')", [[5.5, 6, 1, 2]]),
        ("ops.box_convert(b[3:], in_fmt='cxcywh', out_fmt='xywh')", [[2, 1.5, 6, 7]]),
        ("ops.box_convert(b[3:], 'xywh', 'xyxy')", [[5.0, 5, 11, 12]]),
        ("ops.clip_boxes_to_image(b[1:2] * 2 - 3, (1, 2))", [[0.0, 0, 2, 1]]),
        ("ops.remove_small_boxes(b, 2)", [0, 1]),
        ("ops.masks_to_boxes(b[None] > 2)", [[0.0, 1, 3, 3]]),
        ("ops.nms(b, torch.tensor([0.8, 0.1, 0.9, 0.5]), 0.4)", [2, 3, 1]),
        ("ops.nms(b, torch.tensor([0.8, 0.1, 0.9, 0.5]), iou_threshold=0.5)", [2, 0, 3, 1]),
        (
            "ops.batched_nms(b, torch.tensor([0.8, 0.1, 0.9, 0.5]), torch.tensor([0, 0, 1, 1]), 0.1)",
            [2, 0, 3],
        ),
        ("ops.nms(b[:0], b[:0, 0], 0.5).numel() * torch.ones(())", 0.0),
        (
            "ops.sigmoid_focal_loss(torch.zeros(2), torch.tensor([1.0, 0]))",
            [math.log(2) / 16, 3 * math.log(2) / 16],
        ),
        ("ops.Permute([1, 0])(b[:1])", [[0.0], [0], [2], [2]]),
        ("ops.RoIPool(2, 1.0)(b[None, None], torch.tensor([[0, 0, 1, 2, 3.0]]))", [[[[1.0, 3], [5, 6]]]]),
        ("ops.roi_pool(b[None, None], [torch.tensor([[6, 0, 10, 2.0]])], (1, 3), 0.5)", [[[[3.0, 0, 0]]]]),
    ],
)
def test_by_hand(code, want):
    assert_close(torch.tensor(want), converted(code, b=BOXES))


@pytest.mark.parametrize(("aligned", "samples"), [(False, 2), (True, -1)])
def test_roi_align_averages_interpolated_samples(aligned, samples):
    x, regions = (
        randn(2, 3, 8, 9),
        np.array([[1, 2, 1, 13, 12], [0, 3, 4, 9.5, 7], [1, 5, 5, 5.5, 6]], np.float32),
    )
    features, want = torch.tensor(x, requires_grad=True), []
    for image, *corners in regions.tolist():
        axes = []
        for low, high, bins, size in zip(corners[:2], corners[2:], (3, 2), (9, 8), strict=True):
            length = max((high - low) / 2, 0 if aligned else 1)
            count = bins * (samples if samples > 0 else math.ceil(length / bins))
            places = low / 2 - aligned / 2 + (torch.arange(count) + 0.5) * length / count
            axes.append(places / (size - 1) * 2 - 1)
        grid = torch.stack(torch.meshgrid(*axes, indexing="xy"), -1)[None]
        sampled = grid_sample(features[int(image)][None], grid, padding_mode="border", align_corners=True)
        want.append(torch.nn.functional.adaptive_avg_pool2d(sampled[0], (2, 3)))
    layer = converted(f"ops.RoIAlign((2, 3), 0.5, {samples}, {aligned})")
    assert_close(torch.stack(want), layer(mindspore.Tensor(x), mindspore.Tensor(regions)))
    got = mindspore.grad(lambda x: (layer(x, mindspore.Tensor(regions)) ** 2).sum())(mindspore.Tensor(x))
    assert_close(torch.autograd.grad((torch.stack(want) ** 2).sum(), features)[0], got)


def test_deformable_convolution_by_half_a_pixel_down():
    x, layer = (
        randn(2, 4, 5, 6),
        converted("ops.DeformConv2d(4, 6, (3, 2), (1, 2), dilation=(1, 2), groups=2)"),
    )
    offset = np.zeros((2, 2 * 6, 2, 3, 2), np.float32)
    offset[:, :, 0] = 0.5
    got = layer(
        mindspore.Tensor(x),
        mindspore.Tensor(offset.reshape(2, 24, 3, 2)),
        mindspore.ops.ones((2, 12, 3, 2)) * 3,
    )
    image, weight, bias = (
        torch.tensor(x),
        torch.tensor(layer.weight.asnumpy()),
        torch.tensor(layer.bias.asnumpy()),
    )
    shifted = (image + pad(image, (0, 0, -1, 1))) / 2
    assert_close(conv2d(shifted * 3, weight, bias, (1, 2), 0, (1, 2), 2), got)


def test_frozen_batch_norm_loads_and_matches_a_batch_norm():
    model, x = torch.nn.BatchNorm2d(3), randn(2, 3, 2, 2)
    model(torch.tensor(x))
    layer = converted("ops.misc.FrozenBatchNorm2d(3)")
    ms_compat.load_state_dict(
        layer, {key: mindspore.Tensor(v.numpy()) for key, v in model.state_dict().items()}
    )
    assert_close(model.eval()(torch.tensor(x)), layer(mindspore.Tensor(x)))
    assert not list(layer.get_parameters())


def test_stochastic_depth_drops_whole_rows():
    mindspore.set_seed(0)
    layer, x = converted("ops.StochasticDepth(0.2, 'row')"), mindspore.ops.ones((1000, 2))
    rows, counts = np.unique(layer(x).asnumpy(), axis=0, return_counts=True)
    assert rows.tolist() == [[0, 0], [1.25, 1.25]]
    assert counts[0] == pytest.approx(200, abs=40)
    assert layer.set_train(False)(x) is x


@pytest.mark.parametrize(
    ("code", "keys", "shape"),
    [
        ("ops.Conv2dNormActivation(4, 2, 3, dilation=2, norm_layer=None)", "0.weight 0.bias", (1, 2, 4, 4)),
        ("ops.SqueezeExcitation(4, 2)", "fc1.weight fc1.bias fc2.weight fc2.bias", (1, 4, 4, 4)),
        ("ops.MLP(4, [3, 2], bias=False)", "0.weight 3.weight", (1, 4, 4, 2)),
    ],
)
def test_blocks(code, keys, shape):
    layer = converted(code)
    assert list(layer.state_dict()) == keys.split()
    assert layer(mindspore.ops.ones((1, 4, 4, 4))).shape == shape


def test_resnet_has_the_published_size_and_stages():
    model = converted("models.resnet18(pretrained=False)")
    assert sum(weight.size for weight in model.get_parameters()) == 11_689_512
    stages = ms_compat.IntermediateLayerGetter(model, {"layer1": "a", "layer3": "b"})
    assert list(stages)[-1] == "layer3"
    outputs = stages(mindspore.ops.ones((2, 3, 32, 32)))
    assert {name: value.shape for name, value in outputs.items()} == {"a": (2, 64, 8, 8), "b": (2, 256, 2, 2)}


def test_bottleneck_matches_its_definition():
    block = converted("models.resnet.Bottleneck(8, 2, groups=2, dilation=2)").set_train(False)
    x = image = torch.tensor(randn(1, 8, 5, 5))
    for index, options in enumerate(({}, {"padding": 2, "dilation": 2, "groups": 2}, {}), 1):
        weight = torch.tensor(getattr(block, f"conv{index}").weight.asnumpy())
        x = (conv2d(x, weight, **options) / math.sqrt(1 + 1e-5) + (image if index == 3 else 0)).relu()
    assert_close(x, block(mindspore.Tensor(image.numpy())))


def test_vgg_features_have_the_published_numbering():
    features = converted("models.vgg.make_layers(models.vgg.cfgs['A'])")
    assert [key for key in features.state_dict() if "bias" in key] == [
        f"{n}.bias" for n in (0, 3, 6, 8, 11, 13, 16, 18)
    ]


@pytest.mark.parametrize(
    "argument", ["True", "weights='DEFAULT'", "weights=models.ResNet18_Weights.IMAGENET1K_V1"]
)
def test_published_weights_come_from_the_hub_cache(argument, tmp_path, monkeypatch):
    monkeypatch.setenv("TORCH_HOME", str(tmp_path))
    state = {key: torch.ones(()).expand(v.shape) for key, v in ms_compat.resnet18().state_dict().items()}
    (tmp_path / "hub/checkpoints").mkdir(parents=True)
    torch.save(state, tmp_path / "hub/checkpoints/resnet18-f37072fd.pth")
    monkeypatch.setattr("pt2ms.runtime.checkpoints.hub.download_url_to_file", pytest.fail)
    assert converted(f"models.resnet18({argument})").fc.bias.sum() == 1000


def test_a_model_chosen_by_name():
    names, build = converted("sorted(models.__dict__), models.__dict__['alex' + 'net']")
    assert {"resnet50", "vgg16_bn", "wide_resnet50_2"} <= set(names)
    model = build(num_classes=3)
    assert sum(weight.size for weight in model.features.get_parameters()) == 2_469_696
    assert model(mindspore.ops.ones((1, 3, 63, 63))).shape == (1, 3)
