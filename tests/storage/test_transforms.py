"""torchvision's transforms, converted, against references written with PIL, NumPy, SciPy and PyTorch."""

import colorsys
import random

import mindspore
import numpy as np
import pytest
import torch
import torch.nn.functional as F
from harness import as_function, assert_close, assert_differs, load_converted
from PIL import Image, ImageEnhance, ImageOps
from scipy import ndimage

PIXELS = np.random.RandomState(0).randint(20, 230, (9, 12, 3), np.uint8)
PICTURE = Image.fromarray(PIXELS)
LEVELS = torch.tensor(PIXELS).permute(2, 0, 1).contiguous() / 255
GRAY = (LEVELS * torch.tensor([0.2989, 0.587, 0.114]).view(3, 1, 1)).sum(0, keepdim=True)
IMPORTS = """
from torchvision import transforms as T, utils
from torchvision.transforms import InterpolationMode as M, functional as TF, v2
"""


def converted(code):
    """A function of `picture` (PIL), `x` (floats) and `u` (bytes), which default to the test image."""
    function = load_converted(as_function(IMPORTS + code, dict.fromkeys(["picture", "x", "u"])))[0].run
    return lambda x=None: function(
        PICTURE,
        mindspore.Tensor(LEVELS.numpy()) if x is None else x,
        mindspore.Tensor(bytes_of(PICTURE).numpy()),
    )


def bytes_of(picture):
    return torch.tensor(np.array(picture)).permute(2, 0, 1).contiguous()


def with_hue(turns):
    colours = (colorsys.rgb_to_hsv(*pixel) for pixel in LEVELS.flatten(1).T.tolist())
    return torch.tensor([colorsys.hsv_to_rgb((h + turns) % 1, s, v) for h, s, v in colours]).T.reshape(
        3, 9, 12
    )


def blurred(levels):
    return torch.tensor(
        ndimage.gaussian_filter(levels.float().numpy(), (0, 0.8, 0.8), mode="mirror", radius=1)
    )


def resized(x, size, mode="bilinear", **options):
    return F.interpolate(x[None], size, mode=mode, **options)[0]


def sharpened():
    smooth = LEVELS.clone()
    smooth[:, 1:-1, 1:-1] = (F.avg_pool2d(LEVELS, 3, 1) * 9 + 4 * LEVELS[:, 1:-1, 1:-1]) / 13
    return (2 * LEVELS - smooth).clamp(0, 1)


ON_PICTURES = {
    "T.Resize(6)(picture)": PICTURE.resize((8, 6), Image.BILINEAR),
    "T.Resize(6, M.BICUBIC, max_size=7)(picture)": PICTURE.resize((7, 5), Image.BICUBIC),
    "v2.Resize((4, 5), interpolation=1)(picture)": PICTURE.resize((5, 4), Image.LANCZOS),
    "T.CenterCrop((4, 5))(picture)": PICTURE.crop((4, 2, 9, 6)),
    "T.CenterCrop((12, 12))(picture)": ImageOps.expand(PICTURE, (0, 1, 0, 2)),
    "T.Pad((1, 2), fill=7)(picture)": ImageOps.expand(PICTURE, (1, 2), (7, 7, 7)),
    "T.Pad(2, padding_mode='reflect')(picture)": np.pad(PIXELS, ((2, 2), (2, 2), (0, 0)), "reflect"),
    "T.TenCrop(4)(picture)[6]": PIXELS[:4, 3::-1],
    "T.FiveCrop(4)(picture)[3]": PIXELS[5:, 8:],
    "T.Grayscale()(picture)": PICTURE.convert("L"),
    "T.RandomGrayscale(1)(picture)": PICTURE.convert("L").convert("RGB"),
    "T.RandomHorizontalFlip(p=1)(picture)": PIXELS[:, ::-1],
    "T.RandomVerticalFlip(1)(picture)": PIXELS[::-1],
    "T.RandomHorizontalFlip(0)(picture)": PIXELS,
    "T.RandomCrop((11, 14), padding=1)(picture)": ImageOps.expand(PICTURE, 1),
    "T.RandomResizedCrop(5, (1, 1), (1, 1))(picture)": PICTURE.crop((1, 0, 10, 9)).resize(
        (5, 5), Image.BILINEAR
    ),
    "T.RandomRotation((30, 30), expand=True)(picture)": PICTURE.rotate(30, expand=True),
    "T.RandomAffine((180, 180))(picture)": PIXELS[::-1, ::-1],
    "TF.affine(picture, 0, [2, 1], 1, 0)": np.pad(PIXELS, ((1, 0), (2, 0), (0, 0)))[:9, :12],
    "T.RandomPerspective(0, 1, M.NEAREST)(picture)": PIXELS,
    "T.ColorJitter(brightness=(1.2, 1.2))(picture)": ImageEnhance.Brightness(PICTURE).enhance(1.2),
    "T.ColorJitter(contrast=(0.5, 0.5))(picture)": ImageEnhance.Contrast(PICTURE).enhance(0.5),
    "T.ColorJitter(saturation=(2, 2))(picture)": ImageEnhance.Color(PICTURE).enhance(2),
    "T.GaussianBlur(3, 0.8)(picture)": blurred(bytes_of(PICTURE)).round().byte().permute(1, 2, 0).numpy(),
    "T.RandomInvert(1)(picture)": 255 - PIXELS,
    "T.RandomPosterize(3, 1)(picture)": PIXELS & 0xE0,
    "T.RandomSolarize(100, 1)(picture)": ImageOps.solarize(PICTURE, 100),
    "T.RandomAutocontrast(1)(picture)": ImageOps.autocontrast(PICTURE),
    "T.RandomEqualize(1)(picture)": ImageOps.equalize(PICTURE),
    "T.RandomAdjustSharpness(2, 1)(picture)": ImageEnhance.Sharpness(PICTURE).enhance(2),
    "TF.adjust_gamma(picture, 2)": (255.999 * (PIXELS / 255) ** 2).astype("u1"),
    "T.ToPILImage()(u)": PIXELS,
    "TF.to_pil_image(x[0])": (LEVELS[0] * 255).byte().numpy(),
    "T.RandomApply([T.Lambda(TF.hflip), TF.vflip], 1)(picture)": PIXELS[::-1, ::-1],
    "T.RandomOrder([TF.hflip, TF.vflip])(picture)": PIXELS[::-1, ::-1],
    "T.RandomChoice([TF.hflip, TF.vflip], [0, 1])(picture)": PIXELS[::-1],
}


@pytest.mark.parametrize("code", ON_PICTURES)
def test_pictures(code):
    result = converted(code)()
    assert isinstance(result, Image.Image)
    np.testing.assert_array_equal(np.array(result), np.array(ON_PICTURES[code]), strict=True)


LOW, HIGH = LEVELS.amin((1, 2), True), LEVELS.amax((1, 2), True)
ON_TENSORS = {
    "T.Compose([T.ToTensor(), T.Normalize((0.5,), (0.25,))])(picture)": (LEVELS - 0.5) / 0.25,
    "TF.to_tensor(np.array(picture) * 1.0)": bytes_of(PICTURE).double(),
    "T.PILToTensor()(picture)": bytes_of(PICTURE),
    "v2.Compose([v2.ToImage(), v2.ToDtype(torch.float32, scale=True)])(picture)": LEVELS,
    "T.ConvertImageDtype(torch.uint8)(x)": bytes_of(PICTURE),
    "TF.convert_image_dtype(u, torch.int16)": bytes_of(PICTURE).short() * 128,
    "TF.normalize(x, [1, 1, 1], 2, inplace=True)\nx": (LEVELS - 1) / 2,
    "nn.Sequential(T.CenterCrop(5), T.Pad(1))(x)": F.pad(LEVELS[:, 2:7, 4:9], [1] * 4),
    "TF.resize(x, 6, antialias=False)": resized(LEVELS, (6, 8)),
    "TF.resize(u, [5, 5], M.BICUBIC)": resized(LEVELS * 255, (5, 5), "bicubic", antialias=True)
    .round()
    .byte(),
    "TF.pad(x, [1, -1, 2, 0], padding_mode='edge')": F.pad(LEVELS[:, 1:], (1, 2, 0, 0), "replicate"),
    "TF.crop(x, -1, 10, 3, 4)": F.pad(LEVELS[:, :2, 10:], (0, 2, 1, 0)),
    "TF.erase(x, 1, 0, 8, 12, torch.zeros(3, 1, 1))": F.pad(LEVELS[:, :1], (0, 0, 0, 8)),
    "TF.rotate(x[..., :9], 90)": LEVELS[..., :9].rot90(1, (1, 2)),
    "TF.affine(x, 0, [2, 0], 1, 0, M.BILINEAR, fill=[1])": F.pad(LEVELS[..., :10], (2, 0), value=1),
    "box = [[0, 0], [5, 0], [5, 5], [0, 5]]\nTF.perspective(x, box, [[a, b + 1] for a, b in box])": F.pad(
        LEVELS[:, :8], (0, 0, 1, 0)
    ),
    "TF.rgb_to_grayscale(x)": GRAY,
    "TF.adjust_brightness(u, 1.5)": (bytes_of(PICTURE) * 1.5).clamp(0, 255).byte(),
    "TF.adjust_contrast(x, 0.5)": (LEVELS + GRAY.mean()) / 2,
    "TF.adjust_saturation(x, 0.5)": (LEVELS + GRAY) / 2,
    "T.ColorJitter(hue=(-0.3, -0.3))(x)": with_hue(-0.3),
    "TF.adjust_gamma(x, 2, 0.5)": LEVELS**2 / 2,
    "TF.gaussian_blur(x, 3)": blurred(LEVELS),
    "TF.adjust_sharpness(x, 2)": sharpened(),
    "TF.solarize(x, 0.5)": torch.where(LEVELS >= 0.5, 1 - LEVELS, LEVELS),
    "TF.autocontrast(x)": (LEVELS - LOW) / (HIGH - LOW),
    "TF.posterize(u, 2)": bytes_of(PICTURE) & 0xC0,
    "TF.equalize(u)": bytes_of(ImageOps.equalize(PICTURE)),
    "TF.get_dimensions(x), TF.get_image_size(picture), TF.get_image_num_channels(u)": (
        [3, 9, 12],
        [12, 9],
        3,
    ),
    "utils.make_grid([x[:1]] * 3, nrow=2, padding=0, pad_value=1)": torch.cat(
        [LEVELS[0].repeat(3, 1, 2), F.pad(LEVELS[0].repeat(3, 1, 1), (0, 12), value=1)], 1
    ),
    "utils.make_grid(torch.stack([x, x * 3]), normalize=True, scale_each=True)[:, 2:-2, 16:-2]": (
        (LEVELS - LOW.min()) / (HIGH.max() - LOW.min())
    ),
}


@pytest.mark.parametrize("code", ON_TENSORS)
def test_tensors(code):
    assert_close(ON_TENSORS[code], converted(code)())


def test_a_point_between_two_pixels_goes_to_the_even_one():
    columns = converted("TF.affine(x[..., :8], 0, [0.5, 0], 1, 0)")()
    assert_close(LEVELS[..., [0, 0, 2, 2, 4, 4, 6, 6]], columns)


def test_gradients_pass_through():
    ours = converted("TF.normalize(TF.resize(TF.hflip(TF.pad(x, 1)), 6), 0.5, 0.2).square().sum()")
    x = LEVELS.clone().requires_grad_()
    ((resized(F.pad(x, [1] * 4).flip(-1), (6, 7), antialias=True) - 0.5) / 0.2).square().sum().backward()
    assert_close(x.grad, mindspore.grad(ours)(mindspore.Tensor(LEVELS.numpy())))


def test_a_model_that_normalizes_its_input_compiles():
    model = converted("nn.Sequential(T.Normalize([0.5, 0.4, 0.3], [0.2, 0.2, 0.2]))")()
    expected = (LEVELS - torch.tensor([0.5, 0.4, 0.3]).view(3, 1, 1)) / 0.2

    @mindspore.jit
    def compiled(x):
        return model(x)

    assert_close(expected, compiled(mindspore.Tensor(LEVELS.numpy())))


def test_a_subclass_overrides_forward():
    code = """
class Smaller(T.Resize):
    def forward(self, image):
        return super().forward(image).size, self.size
Smaller(3)(picture)"""
    assert converted(code)() == ((4, 3), 3)


def test_random_choices_cover_their_range_and_leave_other_streams_alone():
    mindspore.set_seed(0)
    before = random.getstate()
    corners, flips, erased = converted("""(
    {T.RandomCrop.get_params(picture, (8, 10))[:2] for _ in range(100)},
    sum(T.RandomHorizontalFlip(0.25)(picture) is not picture for _ in range(400)),
    [float((T.RandomErasing(1, (0.25, 0.25), (1, 1), 2)(x) == 2).sum()) for _ in range(3)],
)""")()
    assert corners == {(top, left) for top in range(2) for left in range(3)}
    assert 70 < flips < 130 and erased == [75] * 3
    assert random.getstate() == before


def test_save_image_rounds_to_bytes(tmp_path):
    converted(f"utils.save_image(torch.stack([x, x + 1]), {str(tmp_path / 'a.png')!r}, padding=0)")()
    np.testing.assert_array_equal(Image.open(tmp_path / "a.png"), np.hstack([PIXELS, PIXELS * 0 + 255]))


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("T.Normalize(0, 1)(picture)", "ToTensor missing"),
        ("T.Resize(3)(np.array(picture))", "PIL image or a Tensor"),
        ("T.RandomCrop(10)(picture)", "exceeds the image"),
        ("T.ColorJitter(hue=0.7)", "range within"),
        ("TF.gaussian_blur(x, 4)", "odd sizes"),
    ],
)
def test_mistakes_are_named(code, message):
    with pytest.raises((TypeError, ValueError), match=message):
        converted(code)()


@pytest.mark.parametrize(
    "call",
    [
        "vision.ToTensor()(x.asnumpy())",
        "mindspore.dataset.transforms.Compose([lambda image: image])(x.asnumpy())",
        *(
            f"vision.{transform}(x)"
            for transform in (
                *(
                    "Normalize([0.0], [1.0])",
                    "Resize(3)",
                    "CenterCrop(3)",
                    "Pad(0)",
                    "RandomCrop(3)",
                    "ToPIL()",
                ),
                *(
                    "RandomResizedCrop(3)",
                    "RandomHorizontalFlip(0.0)",
                    "RandomVerticalFlip(0.0)",
                    "Grayscale(3)",
                ),
                *(
                    "RandomRotation(0)",
                    "RandomAffine(0)",
                    "RandomPerspective(prob=0.0)",
                    "RandomErasing(1.0)",
                ),
                *("RandomColorAdjust()", "GaussianBlur(1)", "RandomInvert(0.0)", "RandomEqualize(0.0)"),
            )
        ),
    ],
)
def test_mindspores_own_give_no_tensor(call):
    assert_differs("x", f"from mindspore.dataset import vision\n{call}", x=np.zeros((3, 3, 3), "u1"))
