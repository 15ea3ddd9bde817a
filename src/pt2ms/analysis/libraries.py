"""What is known about other people's libraries, by name."""

import sys

SUPPORT = "ms_compat"
FRAMEWORK = frozenset({"torch", "torchvision"})

_BUILT_ON_TORCH = frozenset(
    """accelerate apex bitsandbytes clip deepspeed detectron2 dgl diffusers fairscale fairseq fastai
    flash_attn functorch fvcore gpytorch ignite kornia lightning lpips mmcv mmdet mmengine mmseg monai
    open_clip peft pyro segmentation_models_pytorch sentence_transformers thop timm transformers triton
    ultralytics xformers""".split()  # noqa: SIM905
)
_TORCH_SUBMODULES = ("safetensors.torch", "einops.layers.torch")
_WITHOUT_TENSORS = frozenset({"PIL", "cv2", "h5py", "matplotlib", "pandas", "scipy", "sklearn", "yaml"})
_PASS_VALUES_THROUGH = frozenset(
    {"builtins", "collections", "copy", "dataclasses", "functools", "heapq", "importlib", "itertools"}
    | {"json", "operator", "pickle", "queue", "random", "typing"}
)

NUMPY_METHODS = frozenset(
    """all any argmax argmin argsort clip conj cumprod cumsum diagonal dot flatten item max mean min nonzero
    prod put ravel repeat reshape resize round sort squeeze std sum swapaxes take tolist trace transpose var
    view""".split()  # noqa: SIM905
)
CONTAINER_METHODS = frozenset(
    name for owner in (str, bytes, list, dict, set, int, float) for name in dir(owner)
)
# pandas, Pillow, argparse, trainers, tokenizer outputs, symbolic maths, other frameworks' tensors.
COMMON_METHODS = frozenset(
    """abs apply children corr cov diff div eq eval ge gt histogram isnan le log lt median mode modules mul ne
    new norm parameters pow quantile select sub to train type unique where""".split()  # noqa: SIM905
)


def root_of(name: str) -> str:
    return name.partition(".")[0]


def needs_torch(name: str) -> bool:
    """Whether a dotted name belongs to PyTorch or to a library that cannot work without it."""
    root = root_of(name)
    if root == "transformers" and name.endswith(("Tokenizer", "TokenizerFast", "Config")):
        return False
    return (
        root in _BUILT_ON_TORCH or root.startswith(("torch", "pytorch")) or name.startswith(_TORCH_SUBMODULES)
    )


def never_gives_tensors(name: str) -> bool:
    root = root_of(name)
    return root in _WITHOUT_TENSORS or (root in sys.stdlib_module_names and root not in _PASS_VALUES_THROUGH)
