"""The short-time Fourier transform and its windows."""

from __future__ import annotations

from typing import Any

import mindspore
import numpy as np
from mindspore import Tensor, mint, ops

from pt2ms.runtime.dispatch import tensor_method
from pt2ms.runtime.tensor.arithmetic import div, mul
from pt2ms.runtime.tensor.complex_numbers import real, tensor_complex
from pt2ms.runtime.tensor.fourier import _from_float64, fft, ifft, irfft, rfft

_FRAME_PADDING: dict[str, Any] = {
    "constant": "constant",
    "reflect": "reflect",
    "replicate": "edge",
    "circular": "wrap",
}


def _window_positions(length: int, periodic: bool) -> Any:
    """From -1 to 1. A periodic window is a symmetric one without its last point."""
    if length == 1:
        return np.zeros(1)
    return np.linspace(-1, 1, int(length), endpoint=not periodic)


def hamming_window(
    window_length: int, periodic: bool = True, alpha: float = 0.54, beta: float = 0.46, **options: Any
) -> Tensor:
    """`ops.hamming_window` takes no `device`, and no NumPy integer."""
    return _from_float64(alpha + beta * np.cos(np.pi * _window_positions(window_length, periodic)), **options)


def hann_window(window_length: int, periodic: bool = True, **options: Any) -> Tensor:
    """`ops.hann_window` gives float64."""
    return hamming_window(window_length, periodic, 0.5, 0.5, **options)


def blackman_window(window_length: int, periodic: bool = True, **options: Any) -> Tensor:
    """`ops.blackman_window` wants the length as a tensor."""
    angles = np.pi * _window_positions(window_length, periodic)
    return _from_float64(0.42 + 0.5 * np.cos(angles) + 0.08 * np.cos(2 * angles), **options)


def bartlett_window(window_length: int, periodic: bool = True, **options: Any) -> Tensor:
    """`ops.bartlett_window` wants the length as a tensor."""
    return _from_float64(1 - np.abs(_window_positions(window_length, periodic)), **options)


def kaiser_window(window_length: int, periodic: bool = True, beta: float = 12.0, **options: Any) -> Tensor:
    """`ops.kaiser_window` gives float64."""
    positions = _window_positions(window_length, periodic)
    return _from_float64(np.i0(beta * np.sqrt(1 - positions**2)) / np.i0(beta), **options)


def _centred_window(window: Tensor | None, win_length: int | None, n_fft: int, dtype: Any) -> Tensor:
    length = n_fft if win_length is None else int(win_length)
    window = ops.ones(length, dtype) if window is None else window
    if window.shape != (length,) or length > n_fft:
        raise RuntimeError(
            f"expected a window of length {length}, at most n_fft, but got shape {window.shape}"
        )
    before = (n_fft - length) // 2
    return _zero_padded(window, before, n_fft - length - before)


def _zero_padded(input: Tensor, before: int, after: int) -> Tensor:
    sides = [ops.zeros((*input.shape[:-1], count), input.dtype) for count in (before, after)]
    return mint.cat([sides[0], input, sides[1]], -1) if before or after else input


def _frame_places(frames: int, n_fft: int, hop: int) -> Any:
    return np.arange(frames)[:, None] * hop + np.arange(n_fft)


@tensor_method("stft")
def stft(
    input: Tensor,
    n_fft: int,
    hop_length: int | None = None,
    win_length: int | None = None,
    window: Tensor | None = None,
    center: bool = True,
    pad_mode: str = "reflect",
    normalized: bool = False,
    onesided: bool | None = None,
    return_complex: bool | None = None,
    align_to_window: bool | None = None,
) -> Tensor:
    """`ops.stft` has no gradient."""
    if align_to_window:
        raise NotImplementedError("stft: align_to_window=True is not available on MindSpore")
    n_fft = int(n_fft)
    hop, margin = n_fft // 4 if hop_length is None else int(hop_length), n_fft // 2 if center else 0
    if pad_mode == "constant":
        input, margin = _zero_padded(input, margin, margin), 0
    count = 1 + (input.shape[-1] + 2 * margin - n_fft) // hop
    if count < 1:
        raise RuntimeError(f"stft: n_fft={n_fft} is longer than the padded input")
    # Padding the positions, not the signal, lets one gather both pad and cut the frames.
    places = np.pad(np.arange(input.shape[-1]), margin, _FRAME_PADDING[pad_mode])[
        _frame_places(count, n_fft, hop)
    ]
    frames = ops.gather(input, Tensor(places, mindspore.int64), input.ndim - 1)
    frames = mul(frames, _centred_window(window, win_length, n_fft, input.dtype))
    transform = rfft if (not frames.is_complex() if onesided is None else onesided) else fft
    spectrum = transform(frames, None, -1, "ortho" if normalized else None).swapaxes(-1, -2)
    keep_complex = frames.is_complex() if return_complex is None else return_complex
    return spectrum if keep_complex else ops.view_as_real(spectrum)


def _overlap_added(frames: Tensor, hop: int) -> Tensor:
    if frames.is_complex():
        return tensor_complex(_overlap_added(ops.real(frames), hop), _overlap_added(ops.imag(frames), hop))
    count, n_fft = frames.shape[-2:]
    places = Tensor(_frame_places(count, n_fft, hop).reshape(-1), mindspore.int64)
    sums = ops.unsorted_segment_sum(frames.reshape(-1, count * n_fft).T, places, n_fft + hop * (count - 1))
    return sums.T.reshape((*frames.shape[:-2], -1))


@tensor_method("istft")
def istft(
    input: Tensor,
    n_fft: int,
    hop_length: int | None = None,
    win_length: int | None = None,
    window: Tensor | None = None,
    center: bool = True,
    normalized: bool = False,
    onesided: bool | None = None,
    length: int | None = None,
    return_complex: bool = False,
) -> Tensor:
    """MindSpore has no `istft`."""
    n_fft = int(n_fft)
    hop, margin = n_fft // 4 if hop_length is None else int(hop_length), n_fft // 2 if center else 0
    window = _centred_window(window, win_length, n_fft, real(input).dtype)
    transform = ifft if return_complex else irfft
    frames = mul(transform(input.swapaxes(-1, -2), n_fft, -1, "ortho" if normalized else None), window)
    signal = _overlap_added(frames, hop)
    envelope = _overlap_added(mul(window, window).broadcast_to(frames.shape[-2:]), hop)
    end = signal.shape[-1] - margin if length is None else margin + int(length)
    signal = div(signal[..., margin:end], envelope[margin:end])
    return _zero_padded(signal, 0, end - margin - signal.shape[-1])
