"""How a loss is reduced, in today's spelling and in the older ones."""

from __future__ import annotations

from mindspore import Tensor

from pt2ms.runtime.tensor.reductions import mean, tensor_sum

_REDUCTION_NUMBERS = {"none": 0, "mean": 1, "elementwise_mean": 1, "sum": 2}


def _reduction_from(size_average: bool | None, reduce: bool | None, reduction: str) -> str:
    """The two old flags win where either is given, and each is on by default."""
    if size_average is None and reduce is None:
        return "mean" if reduction == "elementwise_mean" else reduction
    if reduce is not None and not reduce:
        return "none"
    return "mean" if size_average is None or size_average else "sum"


def _reduced_loss(
    losses: Tensor, reduction: str, size_average: bool | None = None, reduce: bool | None = None
) -> Tensor:
    reduction = _reduction_from(size_average, reduce, reduction)
    if reduction not in ("none", "mean", "sum"):
        raise ValueError(f"{reduction} is not a valid value for reduction")
    if reduction == "none":
        return losses
    return mean(losses) if reduction == "mean" else tensor_sum(losses)


class _Reduction:
    """MindSpore does not number the reductions."""

    @staticmethod
    def get_enum(reduction: str) -> int:
        if reduction not in _REDUCTION_NUMBERS:
            raise ValueError(f"{reduction} is not a valid value for reduction")
        return _REDUCTION_NUMBERS[reduction]

    @staticmethod
    def legacy_get_string(size_average: bool | None, reduce: bool | None, emit_warning: bool = True) -> str:
        return _reduction_from(size_average, reduce, "mean")

    @staticmethod
    def legacy_get_enum(size_average: bool | None, reduce: bool | None, emit_warning: bool = True) -> int:
        return _REDUCTION_NUMBERS[_reduction_from(size_average, reduce, "mean")]
