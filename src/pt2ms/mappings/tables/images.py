"""torchvision's transforms, datasets and image grids."""

from pt2ms.mappings.row import Row, call, constant, layer, unsupported

_CALLABLES = "Compose Lambda RandomOrder RandomChoice ToTensor PILToTensor ToPILImage"
_MODULES = """
    CenterCrop ColorJitter ConvertImageDtype FiveCrop GaussianBlur Grayscale Normalize Pad Resize TenCrop
    RandomAdjustSharpness RandomAffine RandomApply RandomAutocontrast RandomCrop RandomEqualize RandomErasing
    RandomGrayscale RandomHorizontalFlip RandomInvert RandomPerspective RandomPosterize RandomResizedCrop
    RandomRotation RandomSolarize RandomVerticalFlip
"""
# These give a PIL image for a PIL image, and a tensor for a tensor.
_FUNCTIONS = """
    adjust_brightness adjust_contrast adjust_gamma adjust_hue adjust_saturation adjust_sharpness autocontrast
    center_crop crop equalize erase five_crop gaussian_blur hflip perspective posterize resized_crop
    rgb_to_grayscale solarize ten_crop vflip
"""
_DATASETS = "CIFAR10 CIFAR100 DatasetFolder FakeData FashionMNIST ImageFolder KMNIST MNIST VisionDataset"


def _in_both_versions(name: str) -> str:
    return f"torchvision.transforms.{name} torchvision.transforms.v2.{name}"


_TRANSFORMS: dict[str, Row] = {
    **{name: call(helper=name, returns="object") for name in _CALLABLES.split()},
    **{name: layer(helper=name, returns="unknown") for name in _MODULES.split()},
    **{f"functional.{name}": call(helper=name, returns="unknown") for name in _FUNCTIONS.split()},
    **{
        f"functional.{name}": call(helper=f"image_{name}", returns="unknown")
        for name in ("affine", "invert", "pad", "resize", "rotate")
    },
    "InterpolationMode": call(helper="InterpolationMode", returns="object"),
    "functional.InterpolationMode": call(helper="InterpolationMode", returns="object"),
    "functional.convert_image_dtype": call(helper="convert_image_dtype", returns="view"),
    "functional.get_dimensions": call(helper="get_dimensions", returns="list"),
    "functional.get_image_num_channels": call(helper="get_image_num_channels", returns="int"),
    "functional.get_image_size": call(helper="get_image_size", returns="list"),
    "functional.normalize": call(helper="image_normalize", returns="view"),
    "functional.pil_to_tensor": call(helper="pil_to_tensor", returns="integers"),
    "functional.to_grayscale": call(helper="rgb_to_grayscale", returns="object"),
    "functional.to_pil_image": call(helper="to_pil_image", returns="object"),
    "functional.to_tensor": call(helper="to_tensor"),
}

ROWS = {
    **{_in_both_versions(name): row for name, row in _TRANSFORMS.items()},
    "torchvision.transforms.v2.ToImage": layer(helper="ToImage", returns="integers"),
    "torchvision.transforms.v2.ToDtype": layer(helper="ToDtype", returns="view"),
    "torchvision.transforms.*": unsupported(
        "write it with PIL, or use its nearest kin in mindspore.dataset.vision on a NumPy image"
    ),
    **{f"torchvision.datasets.{name}": call(helper=name, returns="object") for name in _DATASETS.split()},
    "torchvision.datasets.folder.IMG_EXTENSIONS": constant("ms_compat.IMG_EXTENSIONS"),
    "torchvision.datasets.folder.default_loader torchvision.datasets.folder.pil_loader": call(
        helper="pil_loader", returns="object"
    ),
    "torchvision.datasets.folder.has_file_allowed_extension": call(
        helper="has_file_allowed_extension", returns="bool"
    ),
    "torchvision.datasets.folder.is_image_file": call(helper="is_image_file", returns="bool"),
    "torchvision.datasets.*": unsupported(
        "write a Dataset that reads these files, or lay the images out for ImageFolder"
    ),
    "torchvision.utils.make_grid": call(helper="make_grid"),
    "torchvision.utils.save_image": call(helper="save_image", returns="object"),
}
