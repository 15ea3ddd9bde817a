"""The `torch.nn` layers over `torch.nn.functional`, and the private names that their subclasses import."""

from pt2ms.mappings.row import Returns, Row, call, layer


def _helpers(names: str, returns: Returns = "tensor") -> dict[str, Row]:
    """Layers with no exact plain form, whose helpers have their names."""
    return {f"torch.nn.{name}": layer(helper=name, returns=returns) for name in names.split()}


def _ranks(stems: str) -> str:
    return " ".join(f"{stem}{dims}d" for stem in stems.split() for dims in (1, 2, 3))


def _plain_or_helper(name: str, plain: str, *forms: str) -> dict[str, Row]:
    return {f"torch.nn.{name}": layer(*forms, helper=name, plain=plain)}


def _plain(name: str, parameters: str = "", returns: Returns = "tensor") -> dict[str, Row]:
    return {f"torch.nn.{name}": layer(f"({parameters}) -> nn.{name}", plain=f"nn.{name}", returns=returns)}


_TYPE_NAMES = [f"{rank}{optional}_t" for rank in ("any", 1, 2, 3, 4, 5, 6) for optional in ("", "_opt")]

ROWS = {
    **_plain("Identity", "*args, **kwargs", "view"),
    **_plain("Flatten", "start_dim=..., end_dim=...", "view"),
    **_plain("Sigmoid"),
    **_plain("Softsign"),
    **_plain("Softmax2d"),
    **_plain("PixelShuffle", "upscale_factor"),
    **_plain("PixelUnshuffle", "downscale_factor"),
    "torch.nn.Unflatten": layer(
        "(dim: int, unflattened_size: tuple) -> nn.Unflatten(dim, unflattened_size)",
        helper="Unflatten",
        plain="nn.Unflatten",
        returns="view",
    ),
    **_plain_or_helper(
        "Linear",
        "nn.Linear",
        "(in_features: positive, out_features: positive, bias: bool = ...) -> nn.Linear",
    ),
    **_plain_or_helper(
        "GroupNorm",
        "mint.nn.GroupNorm",
        "(num_groups, num_channels, eps: float = ..., affine: True = ...) -> mint.nn.GroupNorm",
    ),
    **_plain_or_helper(
        "ReLU",
        "nn.ReLU",
        "(inplace: False = False) -> nn.ReLU() when nanfree",
        "(inplace=...) -> ms_compat.ReLU when nanfree",
        "(inplace=...) -> ms_compat.ReLU(inplace, keep_nan=True)",
    ),
    **_plain_or_helper("SiLU", "nn.SiLU", "(inplace: False = False) -> nn.SiLU()"),
    **_plain_or_helper("Hardsigmoid", "nn.HSigmoid", "(inplace: False = False) -> nn.HSigmoid()"),
    **_plain_or_helper("ELU", "nn.ELU", "(alpha: 1 | 1.0 = 1, inplace: False = False) -> nn.ELU()"),
    **_plain_or_helper("CELU", "nn.CELU", "(alpha: 1 | 1.0 = 1, inplace: False = False) -> nn.CELU()"),
    **_plain_or_helper(
        "GELU",
        "nn.GELU",
        "(approximate: 'none' = 'none') -> nn.GELU(approximate=False)",
        "(approximate: 'tanh') -> nn.GELU(approximate=True)",
    ),
    **_plain_or_helper("GLU", "nn.GLU", "(dim: int = ...) -> nn.GLU(axis=dim)"),
    **_plain_or_helper("Softmax", "nn.Softmax", "(dim: int) -> nn.Softmax(axis=dim)"),
    **_plain_or_helper("LogSoftmax", "nn.LogSoftmax", "(dim: int) -> nn.LogSoftmax(axis=dim)"),
    **_plain_or_helper(
        "AdaptiveAvgPool2d", "nn.AdaptiveAvgPool2d", "(output_size: int | tuple) -> nn.AdaptiveAvgPool2d"
    ),
    "torch.nn.AdaptiveMaxPool2d": layer(
        "(output_size: int | tuple) -> nn.AdaptiveMaxPool2d",
        helper="AdaptiveMaxPool2d",
        plain="nn.AdaptiveMaxPool2d",
        returns="unknown",
    ),
    **_helpers(f"Bilinear Embedding EmbeddingBag _ConvNd _ConvTransposeNd {_ranks('Conv ConvTranspose')}"),
    "torch.nn._ConvTransposeMixin": layer(helper="_ConvTransposeNd"),
    **_helpers(f"_NormBase _BatchNorm _InstanceNorm SyncBatchNorm {_ranks('BatchNorm InstanceNorm')}"),
    **_helpers("LayerNorm RMSNorm LocalResponseNorm"),
    **_helpers("LeakyReLU ReLU6 RReLU Threshold Hardtanh Hardswish SELU Mish Tanh Softplus Softmin"),
    **_helpers("PReLU LogSigmoid Tanhshrink Hardshrink Softshrink"),
    **_helpers(f"_DropoutNd Dropout AlphaDropout FeatureAlphaDropout {_ranks('Dropout')}", "view"),
    **_helpers(f"_MaxPoolNd AdaptiveMaxPool1d AdaptiveMaxPool3d {_ranks('MaxPool')}", "unknown"),
    **_helpers(f"_AvgPoolNd AdaptiveAvgPool1d AdaptiveAvgPool3d {_ranks('AvgPool LPPool MaxUnpool')}"),
    **_helpers(_ranks("ConstantPad ZeroPad ReflectionPad ReplicationPad CircularPad")),
    **_helpers("Upsample UpsamplingNearest2d UpsamplingBilinear2d Fold Unfold ChannelShuffle"),
    **_helpers("CosineSimilarity PairwiseDistance"),
    **_helpers(
        "_Loss _WeightedLoss MSELoss L1Loss SmoothL1Loss HuberLoss KLDivLoss PoissonNLLLoss GaussianNLLLoss"
    ),
    **_helpers(
        "CrossEntropyLoss NLLLoss BCELoss BCEWithLogitsLoss SoftMarginLoss MultiLabelSoftMarginLoss CTCLoss"
    ),
    **_helpers(
        "MarginRankingLoss HingeEmbeddingLoss CosineEmbeddingLoss MultiMarginLoss MultiLabelMarginLoss"
    ),
    **_helpers("TripletMarginLoss TripletMarginWithDistanceLoss"),
    **_helpers("FractionalMaxPool2d FractionalMaxPool3d AdaptiveLogSoftmaxWithLoss", "unknown"),
    **_helpers(f"LazyLinear {_ranks('LazyConv LazyConvTranspose LazyBatchNorm LazyInstanceNorm')}"),
    "Module.reset_parameters": call(helper="reset_parameters", returns="object"),
    "torch.nn.NLLLoss2d": layer(helper="NLLLoss"),
    **{
        f"torch.nn.{name} torch.nn.functional.{name}": call(helper=name, returns="object")
        for name in ("_single", "_pair", "_triple", "_quadruple", "_ntuple", "_reverse_repeat_tuple")
    },
    " ".join(f"torch.nn.common_types._size_{name}" for name in _TYPE_NAMES): call(
        helper="_size_any_t", returns="object"
    ),
    " ".join(f"torch.nn.common_types._ratio_{rank}_t" for rank in ("any", 2, 3)): call(
        helper="_ratio_any_t", returns="object"
    ),
}
