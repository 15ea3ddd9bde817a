"""Optimizers, learning rate schedulers and weight averaging."""

from pt2ms.mappings.row import call, constant, layer, unsupported

_NAMES = {
    "torch.optim": "Optimizer SGD Adam AdamW RMSprop Adagrad Adadelta Adamax NAdam RAdam ASGD Rprop LBFGS",
    "torch.optim.lr_scheduler": (
        "LRScheduler LambdaLR MultiplicativeLR StepLR MultiStepLR ConstantLR LinearLR ExponentialLR "
        "PolynomialLR CosineAnnealingLR CosineAnnealingWarmRestarts CyclicLR OneCycleLR SequentialLR "
        "ChainedScheduler ReduceLROnPlateau"
    ),
    "torch.optim.swa_utils": "SWALR update_bn get_ema_avg_fn get_ema_multi_avg_fn",
}
_BOTH_WAYS = (
    "abs add addcdiv addcmul clamp_max clamp_min div exp lerp log maximum minimum mul neg pow reciprocal "
    "rsqrt sign sqrt sub"
)
_FOREACH = [*(name + end for name in _BOTH_WAYS.split() for end in ("", "_")), "copy_", "norm", "zero_"]

ROWS = {
    **{
        f"{package}.{name}": call(helper=name, returns="object")
        for package, names in _NAMES.items()
        for name in names.split()
    },
    "torch.optim.lr_scheduler._LRScheduler": call(helper="LRScheduler", returns="object"),
    "torch.optim.lr_scheduler.Optimizer": call(helper="Optimizer", returns="object"),
    "torch.optim.optimizer.required": constant("ms_compat.required"),
    "torch.optim.optimizer.ParamsT": constant("object"),
    "torch.optim.swa_utils.AveragedModel": layer(helper="AveragedModel", returns="unknown"),
    "torch.optim.SparseAdam": unsupported("gradients are dense here; Adam also moves the rows that had none"),
    **{
        f"torch._foreach_{name}": call(
            f'(*args, **kwargs) -> ms_compat.foreach("{name}", *args, **kwargs)',
            returns="views" if name.endswith("_") else "tensors",
        )
        for name in _FOREACH
    },
}
