"""`torch.nn.functional`, and the same functions under `torch` and on tensors."""

from pt2ms.mappings.row import Row, call


def _spellings(names: str, *owners: str) -> str:
    return " ".join(f"{owner}.{name}" for name in names.split() for owner in ("torch.nn.functional", *owners))


def _helpers(names: str, *owners: str) -> dict[str, Row]:
    """Functions with no exact plain form, whose helpers have their names."""
    return {_spellings(name, *owners): call(helper=name) for name in names.split()}


def _in_every_rank(*stems: str) -> str:
    return " ".join(f"{stem}{dims}d" for stem in stems for dims in (1, 2, 3))


def _in_place(name: str, *owners: str) -> dict[str, Row]:
    form = f"(*args, **kwargs) -> ms_compat.{name}(*args, inplace=True, **kwargs)"
    return {_spellings(f"{name}_", *owners): call(form, returns="view")}


def _softmax(name: str) -> dict[str, Row]:
    plain = f"(input: floating, dim: int) -> ops.{name}(input, axis=dim)"
    with_stacklevel = f"(input, dim, _stacklevel: int, dtype=...) -> ms_compat.{name}(input, dim, dtype)"
    return {
        _spellings(name): call(plain, with_stacklevel, helper=name),
        f"torch.{name} torch.special.{name} Tensor.{name}": call(plain, helper=name),
    }


def _max_pools(names: str, *owners: str) -> dict[str, Row]:
    rows = {}
    for name in names.split():
        rows[_spellings(name, *owners)] = call(helper=name, returns="unknown")
        form = (
            f"(*args, return_indices=..., **kwargs) -> ms_compat.{name}(*args, return_indices=True, **kwargs)"
        )
        rows[_spellings(f"{name}_with_indices", *owners)] = call(form, returns="tensors")
    return rows


def _dropout(name: str, torch_name: str) -> dict[str, Row]:
    arguments = f"(input, p, train) -> ms_compat.{name}(input, p, train"
    return {
        _spellings(name): call(helper=name, returns="view"),
        f"torch.{torch_name}": call(f"{arguments})", returns="view"),
        f"torch.{torch_name}_": call(f"{arguments}, inplace=True)", returns="view"),
    }


_LINEAR = {
    _spellings("linear"): call(
        "(input, weight, bias=...) -> mint.nn.functional.linear when nonempty", helper="linear"
    ),
    **_helpers(f"bilinear conv_tbc {_in_every_rank('conv', 'conv_transpose')}", "torch"),
    _spellings("embedding"): call(
        "(input, weight) -> ops.gather(weight, input, 0) when nonempty", helper="embedding"
    ),
    "torch.embedding": call("(weight, indices) -> ops.gather(weight, indices, 0)"),
    **_helpers("embedding_bag"),
    _spellings("one_hot"): call(
        "(tensor, num_classes: -1) -> ms_compat.one_hot(tensor)",
        "(tensor, num_classes: int) -> ops.one_hot(tensor, num_classes) when nonempty",
        helper="one_hot",
        returns="integers",
    ),
}

_ACTIVATIONS = {
    _spellings("relu", "torch", "Tensor"): call(
        "(input, inplace: False = False) -> ops.relu(input) when nanfree",
        "(input, inplace=...) -> ms_compat.relu when nanfree",
        "(input, inplace=...) -> ms_compat.relu(input, inplace, keep_nan=True)",
        helper="relu",
    ),
    _spellings("relu_"): call(helper="relu_", returns="view"),
    _spellings("silu"): call("(input, inplace: False = False) -> ops.silu(input)", helper="silu"),
    _spellings("hardsigmoid"): call(
        "(input, inplace: False = False) -> ops.hardsigmoid(input)", helper="hardsigmoid"
    ),
    _spellings("elu"): call(
        "(input, alpha: 1 | 1.0 = 1, inplace: False = False) -> ops.elu(input)", helper="elu"
    ),
    _spellings("celu", "torch"): call("(input, inplace: False = False) -> ops.celu(input)", helper="celu"),
    _spellings("gelu"): call("(input, approximate=...) -> ops.gelu", helper="gelu"),
    _spellings("softplus"): call(
        "(input, beta: number = ..., threshold: number = ...) -> ops.softplus", helper="softplus"
    ),
    _spellings("softsign"): call("(input: floating) -> ops.softsign(input)", helper="softsign"),
    _spellings("sigmoid"): call("(input: floating) -> ops.sigmoid", helper="sigmoid"),
    _spellings("glu"): call("(input, dim=...) -> mint.nn.functional.glu", helper="glu"),
    **_helpers("tanh tanhshrink softshrink logsigmoid mish hardswish hardtanh relu6 leaky_relu"),
    **_helpers("softmin gumbel_softmax"),
    **_helpers("selu rrelu threshold prelu", "torch"),
    **_helpers("hardshrink", "torch", "Tensor"),
    **_in_place("leaky_relu"),
    **_in_place("elu"),
    **_in_place("hardtanh"),
    **_in_place("celu", "torch"),
    **_in_place("selu", "torch"),
    **_in_place("rrelu", "torch"),
    **_in_place("threshold", "torch"),
    **_softmax("softmax"),
    **_softmax("log_softmax"),
    **_dropout("dropout", "dropout"),
    **_dropout("dropout2d", "feature_dropout"),
    **_dropout("alpha_dropout", "alpha_dropout"),
    **_dropout("feature_alpha_dropout", "feature_alpha_dropout"),
    _spellings("dropout1d"): call(helper="dropout1d", returns="view"),
    _spellings("dropout3d"): call(helper="dropout3d", returns="view"),
}

_NORMS = {
    **_helpers("batch_norm instance_norm layer_norm local_response_norm"),
    **_helpers("rms_norm", "torch"),
    _spellings("group_norm"): call(
        "(input, num_groups, weight=..., bias=..., eps: float = ...) -> ops.group_norm", helper="group_norm"
    ),
    _spellings("normalize"): call(helper="functional_normalize"),
    "torch.batch_norm": call(
        "(input, weight, bias, running_mean, running_var, training, momentum, eps, cudnn_enabled)"
        " -> ms_compat.batch_norm(input, running_mean, running_var, weight, bias, training, momentum, eps)"
    ),
    "torch.instance_norm": call(
        "(input, weight, bias, running_mean, running_var, use_input_stats, momentum, eps, cudnn_enabled)"
        " -> ms_compat.instance_norm(input, running_mean, running_var, weight, bias, use_input_stats,"
        " momentum, eps)"
    ),
    "torch.layer_norm": call(
        "(input, normalized_shape, weight, bias, eps, cudnn_enable)"
        " -> ms_compat.layer_norm(input, normalized_shape, weight, bias, eps)",
        helper="layer_norm",
    ),
    "torch.group_norm": call(
        "(input, num_groups, weight, bias, eps, cudnn_enabled)"
        " -> ms_compat.group_norm(input, num_groups, weight, bias, eps)",
        helper="group_norm",
    ),
}

_POOLS = {
    **_max_pools(_in_every_rank("max_pool", "adaptive_max_pool"), "torch"),
    **_max_pools("fractional_max_pool2d fractional_max_pool3d"),
    **_helpers(f"avg_pool2d avg_pool3d adaptive_avg_pool3d {_in_every_rank('lp_pool', 'max_unpool')}"),
    **_helpers("avg_pool1d adaptive_avg_pool1d", "torch"),
    _spellings("adaptive_avg_pool2d"): call(
        "(input, output_size: int | tuple) -> ops.adaptive_avg_pool2d", helper="adaptive_avg_pool2d"
    ),
}

_RESAMPLING = {
    _spellings("interpolate upsample"): call(
        "(input, size: tuple, *, mode: 'bilinear', align_corners: bool | None = ...)"
        " -> ops.interpolate(input, size=size, mode=mode, align_corners=align_corners)",
        "(input, *, scale_factor: 2 | 2.0, mode: 'nearest' = ...)"
        " -> mint.nn.functional.interpolate(input, scale_factor=2.0)",
        helper="interpolate",
    ),
    _spellings("grid_sample"): call(
        "(input, grid, mode: 'bilinear' = ..., padding_mode: 'zeros' | 'border' = ...,"
        " align_corners: bool = ...) -> ops.grid_sample",
        helper="grid_sample",
    ),
    **_helpers("pad fold affine_grid upsample_nearest upsample_bilinear"),
    "torch.constant_pad_nd": call(helper="constant_pad_nd"),
    _spellings("unfold"): call(
        "(input, kernel_size: int, dilation: int = ..., padding: int = ..., stride: int = ...) -> ops.unfold",
        helper="functional_unfold",
    ),
    _spellings("pixel_shuffle", "torch"): call(
        "(input, upscale_factor) -> ops.pixel_shuffle", plain="ops.pixel_shuffle"
    ),
    _spellings("pixel_unshuffle", "torch"): call(
        "(input, downscale_factor) -> ops.pixel_unshuffle", plain="ops.pixel_unshuffle"
    ),
    _spellings("channel_shuffle native_channel_shuffle", "torch"): call(helper="channel_shuffle"),
}


def _plain_loss(name: str) -> dict[str, Row]:
    form = (
        f"(input: floating, target, *, reduction: 'mean' | 'sum' | 'none' = ...) -> ops.{name} when nonempty"
    )
    return {_spellings(name): call(form, helper=name)}


_LOSSES = {
    **_plain_loss("mse_loss"),
    **_plain_loss("l1_loss"),
    **_helpers("smooth_l1_loss huber_loss kl_div poisson_nll_loss gaussian_nll_loss"),
    **_helpers("cross_entropy nll_loss binary_cross_entropy binary_cross_entropy_with_logits ctc_loss"),
    **_helpers("soft_margin_loss multilabel_soft_margin_loss multi_margin_loss multilabel_margin_loss"),
    **_helpers("margin_ranking_loss hinge_embedding_loss cosine_embedding_loss"),
    **_helpers("triplet_margin_loss triplet_margin_with_distance_loss"),
    **_helpers("cosine_similarity pairwise_distance pdist", "torch"),
    "torch.nn.functional._Reduction torch.nn._reduction": call(helper="_Reduction", returns="object"),
}

ROWS = {**_LINEAR, **_ACTIVATIONS, **_NORMS, **_POOLS, **_RESAMPLING, **_LOSSES}
