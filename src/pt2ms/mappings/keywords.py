"""PyTorch keywords that a MindSpore namesake refuses, where only the keyword's name differs."""

_AXIS = {"dim": "axis"}
_REDUCTION = {"dim": "axis", "keepdim": "keep_dims"}
_BIAS = {"bias": "has_bias"}

KEYWORDS: dict[str, dict[str, str]] = {
    f"mindspore.{name}": keywords
    for names, keywords in {
        "ops.softmax ops.log_softmax ops.cat ops.concat ops.stack ops.split ops.chunk ops.squeeze ops.cumsum"
        " ops.sort ops.argsort ops.glu nn.Softmax nn.LogSoftmax nn.GLU": _AXIS,
        "ops.mean ops.prod ops.all ops.any": _REDUCTION,
        "ops.max ops.min ops.amax ops.amin ops.argmin": {"dim": "axis", "keepdim": "keepdims"},
        "nn.Dense": {**_BIAS, "in_features": "in_channels", "out_features": "out_channels"},
        "nn.Conv1d nn.Conv2d nn.Conv3d": {**_BIAS, "groups": "group"},
        "nn.LSTM nn.GRU": _BIAS,
        "nn.LeakyReLU ops.leaky_relu": {"negative_slope": "alpha"},
        "nn.LayerNorm": {"eps": "epsilon"},
    }.items()
    for name in names.split()
}
