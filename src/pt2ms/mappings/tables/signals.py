"""Fourier transforms and windows."""

from pt2ms.mappings.row import Returns, call, unsupported

_TRANSFORMS: dict[str, Returns] = {"fft": "complex", "ifft": "complex", "rfft": "complex", "irfft": "tensor"}
_WINDOWS = "hann hamming blackman bartlett kaiser"

ROWS = {
    **{
        f"torch.fft.{name}": call(
            f"(input: floating, n=..., dim=..., norm=...) -> ops.{name}", helper=name, returns=returns
        )
        for name, returns in _TRANSFORMS.items()
    },
    **{
        f"torch.fft.{name}2": call(
            f"(input: floating, s=..., dim: tuple | list = ..., norm=...) -> ops.{name}2",
            helper=f"{name}2",
            returns=returns,
        )
        for name, returns in _TRANSFORMS.items()
    },
    # Given `s` without `dim`, `ops.irfftn` crashes the process.
    **{
        f"torch.fft.{name}n": call(
            f"(input: floating, *, dim: tuple | list = ..., norm=...) -> ops.{name}n",
            helper=f"{name}n",
            returns=returns,
        )
        for name, returns in _TRANSFORMS.items()
    },
    **{f"torch.fft.{name}": call(helper=name) for name in ("hfft", "hfft2", "hfftn", "fftfreq", "rfftfreq")},
    **{f"torch.fft.{name}": call(helper=name, returns="complex") for name in ("ihfft", "ihfft2", "ihfftn")},
    **{f"torch.fft.{name}": call(helper=name) for name in ("fftshift", "ifftshift")},
    "torch.stft Tensor.stft": call(helper="stft", returns="complex"),
    "torch.istft Tensor.istft": call(helper="istft"),
    **{f"torch.{name}_window": call(helper=f"{name}_window") for name in _WINDOWS.split()},
    "torch.signal.*": unsupported("use scipy.signal.windows"),
}
