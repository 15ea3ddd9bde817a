"""Fourier transforms and windows."""

from pt2ms.mappings.row import call, unsupported

_TO_COMPLEX = "fft fft2 fftn ifft ifft2 ifftn rfft rfft2 rfftn ihfft ihfft2 ihfftn"
_TO_REAL = "irfft irfft2 irfftn hfft hfft2 hfftn fftfreq rfftfreq fftshift ifftshift"
_WINDOWS = "hann hamming blackman bartlett kaiser"

ROWS = {
    **{f"torch.fft.{name}": call(helper=name, returns="complex") for name in _TO_COMPLEX.split()},
    **{f"torch.fft.{name}": call(helper=name) for name in _TO_REAL.split()},
    "torch.stft Tensor.stft": call(helper="stft", returns="complex"),
    "torch.istft Tensor.istft": call(helper="istft"),
    **{f"torch.{name}_window": call(helper=f"{name}_window") for name in _WINDOWS.split()},
    "torch.signal.*": unsupported("use scipy.signal.windows"),
}
