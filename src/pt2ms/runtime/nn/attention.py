"""Scaled dot-product attention and multi-head attention."""

from __future__ import annotations

import math
from typing import Any

import mindspore
from mindspore import Tensor, mint, ops

from pt2ms.runtime.nn.activations import softmax
from pt2ms.runtime.nn.base import Layer, _new_parameter
from pt2ms.runtime.nn.dropout import dropout
from pt2ms.runtime.nn.init import xavier_normal_, xavier_uniform_, zeros_
from pt2ms.runtime.nn.linear import Linear
from pt2ms.runtime.tensor.products import matmul


def _additive_mask(hidden: Tensor | None, dtype: Any) -> Any:
    """A mask to add to the scores; True in a bool mask hides a position."""
    if hidden is None:
        return None
    if hidden.dtype != mindspore.bool_:
        return hidden.astype(dtype)
    return ops.zeros(hidden.shape, dtype).masked_fill(hidden, -math.inf)


def _future_mask(queries: int, keys: int, dtype: Any) -> Tensor:
    return _additive_mask(ops.arange(keys) > ops.arange(queries).unsqueeze(1), dtype)


def _attention_scores(query: Tensor, key: Tensor, scale: float | None) -> Tensor:
    factor = 1 / math.sqrt(query.shape[-1]) if scale is None else float(scale)
    return matmul(query * factor, key.swapaxes(-2, -1))


def _masked_softmax(scores: Tensor, mask: Any, when_blind: float) -> Tensor:
    """For a query that may see no key, MindSpore's softmax gives arbitrary values."""
    if mask is None:
        return softmax(scores, -1)
    blind = ops.equal(mask, -math.inf).all(-1).unsqueeze(-1)
    factor = ops.ones(blind.shape, scores.dtype).masked_fill(blind, when_blind)
    return softmax(scores + mask.masked_fill(blind, 0.0), -1) * factor


def scaled_dot_product_attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attn_mask: Tensor | None = None,
    dropout_p: float = 0.0,
    is_causal: bool = False,
    scale: float | None = None,
    enable_gqa: bool = False,
) -> Tensor:
    """MindSpore's fused attention runs on Ascend only, and reads a bool mask the other way round."""
    if enable_gqa:
        key = ops.repeat_interleave(key, query.shape[-3] // key.shape[-3], -3)
        value = ops.repeat_interleave(value, query.shape[-3] // value.shape[-3], -3)
    scores = _attention_scores(query, key, scale)
    if is_causal:
        scores = scores + _future_mask(query.shape[-2], key.shape[-2], scores.dtype)
    if attn_mask is not None and attn_mask.dtype == mindspore.bool_:
        attn_mask = ~attn_mask
    weights = _masked_softmax(scores, _additive_mask(attn_mask, scores.dtype), 0.0)
    return matmul(dropout(weights, dropout_p, True) if dropout_p else weights, value)


def _split_heads(steps: Tensor, heads: int) -> Tensor:
    """(time, batch, features) to (batch, heads, time, features of a head)."""
    return steps.reshape(steps.shape[0], steps.shape[1], heads, steps.shape[2] // heads).permute(1, 2, 0, 3)


def _merged_masks(attn_mask: Any, key_padding_mask: Any, query: Tensor, keys: int) -> Tensor | None:
    """One additive mask that broadcasts to (batch, heads, queries, keys)."""
    batch, heads, queries = query.shape[:3]
    mask = _additive_mask(attn_mask, query.dtype)
    if mask is not None:
        allowed = (queries, keys) if mask.ndim == 2 else (batch * heads, queries, keys)
        if mask.shape != allowed:
            raise RuntimeError(f"The shape of attn_mask is {mask.shape}, but should be {allowed}")
        if mask.ndim == 3:
            mask = mask.reshape(batch, heads, queries, keys)
    if key_padding_mask is None:
        return mask
    if key_padding_mask.shape != (batch, keys):
        raise RuntimeError(f"The shape of key_padding_mask is {key_padding_mask.shape}, not {(batch, keys)}")
    padding = _additive_mask(key_padding_mask.reshape(batch, 1, 1, keys), query.dtype)
    return padding if mask is None else mask + padding


def _with_extra_step(heads: Tensor, step: Tensor) -> Tensor:
    shape = (heads.shape[0], heads.shape[1], 1, heads.shape[3])
    return ops.cat([heads, ops.broadcast_to(step, shape)], 2)


def multi_head_attention_forward(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    embed_dim_to_check: int,
    num_heads: int,
    in_proj_weight: Tensor | None,
    in_proj_bias: Tensor | None,
    bias_k: Tensor | None,
    bias_v: Tensor | None,
    add_zero_attn: bool,
    dropout_p: float,
    out_proj_weight: Tensor,
    out_proj_bias: Tensor | None,
    training: bool = True,
    key_padding_mask: Tensor | None = None,
    need_weights: bool = True,
    attn_mask: Tensor | None = None,
    use_separate_proj_weight: bool = False,
    q_proj_weight: Tensor | None = None,
    k_proj_weight: Tensor | None = None,
    v_proj_weight: Tensor | None = None,
    static_k: Tensor | None = None,
    static_v: Tensor | None = None,
    average_attn_weights: bool = True,
    is_causal: bool = False,
) -> tuple[Tensor, Tensor | None]:
    """MindSpore's is private, orders its arguments differently and has no `need_weights`."""
    width, batched = query.shape[-1], query.ndim == 3
    if width != embed_dim_to_check or width % num_heads:
        raise ValueError(f"Expected {embed_dim_to_check} features in {num_heads} heads, but got {width}")
    if is_causal and attn_mask is None:
        raise RuntimeError("is_causal is only a hint: attn_mask is needed too")
    inputs = [item if batched else item.unsqueeze(1) for item in (query, key, value)]
    if key_padding_mask is not None and not batched:
        key_padding_mask = key_padding_mask.unsqueeze(0)

    separate = (q_proj_weight, k_proj_weight, v_proj_weight)
    weights = separate if use_separate_proj_weight else ops.split(in_proj_weight, width)
    biases = (None, None, None) if in_proj_bias is None else ops.split(in_proj_bias, width)
    q, k, v = [
        _split_heads(mint.nn.functional.linear(inputs[index], weights[index], biases[index]), int(num_heads))
        for index in range(3)
    ]
    k = k if static_k is None else static_k.reshape(q.shape[:2] + static_k.shape[1:])
    v = v if static_v is None else static_v.reshape(q.shape[:2] + static_v.shape[1:])
    mask = _merged_masks(attn_mask, key_padding_mask, q, k.shape[2])
    if bias_k is not None:
        k = _with_extra_step(k, _split_heads(bias_k, q.shape[1]))
        v = _with_extra_step(v, _split_heads(bias_v, q.shape[1]))
    if add_zero_attn:
        k, v = _with_extra_step(k, ops.zeros(1, k.dtype)), _with_extra_step(v, ops.zeros(1, v.dtype))
    if is_causal and key_padding_mask is None and not need_weights:
        mask = _future_mask(q.shape[2], k.shape[2], q.dtype)  # PyTorch trusts the hint here.
    elif mask is not None and mask.shape[-1] < k.shape[2]:
        mask = ops.cat([mask, ops.zeros((*mask.shape[:-1], k.shape[2] - mask.shape[-1]), mask.dtype)], -1)

    rate, shares = dropout_p if training else 0.0, None
    if need_weights:
        shares = _masked_softmax(_attention_scores(q, k, None), mask, math.nan)
        shares = dropout(shares, rate, True) if rate else shares
        mixed = matmul(shares, v)
        shares = shares.mean(1) if average_attn_weights else shares
        shares = shares if batched else shares.squeeze(0)
    else:
        mixed = scaled_dot_product_attention(q, k, v, mask, rate)
    merged = mixed.permute(2, 0, 1, 3).reshape(query.shape)
    return mint.nn.functional.linear(merged, out_proj_weight, out_proj_bias), shares


class MultiheadAttention(Layer):
    """MindSpore's has other keywords, a random output bias, and one result only without the weights."""

    def __init__(
        self,
        embed_dim: int,
        num_heads: int,
        dropout: float = 0.0,
        bias: bool = True,
        add_bias_kv: bool = False,
        add_zero_attn: bool = False,
        kdim: int | None = None,
        vdim: int | None = None,
        batch_first: bool = False,
        device: Any = None,
        dtype: Any = None,
    ) -> None:
        super().__init__()
        if embed_dim <= 0 or num_heads <= 0:
            raise ValueError(f"embed_dim and num_heads must be positive, not {embed_dim} and {num_heads}")
        assert embed_dim % num_heads == 0, "embed_dim must be divisible by num_heads"
        width = self.embed_dim = int(embed_dim)
        self.kdim, self.vdim = int(kdim or width), int(vdim or width)
        self.num_heads, self.head_dim = int(num_heads), width // int(num_heads)
        self.dropout, self.add_zero_attn, self.batch_first = dropout, add_zero_attn, batch_first
        same = self._qkv_same_embed_dim = self.kdim == width and self.vdim == width
        self.in_proj_weight = _new_parameter((3 * width, width), dtype) if same else None
        self.q_proj_weight = None if same else _new_parameter((width, width), dtype)
        self.k_proj_weight = None if same else _new_parameter((width, self.kdim), dtype)
        self.v_proj_weight = None if same else _new_parameter((width, self.vdim), dtype)
        self.in_proj_bias = _new_parameter((3 * width,), dtype) if bias else None
        self.out_proj = Linear(width, width, bool(bias), dtype=dtype)
        self.bias_k = _new_parameter((1, 1, width), dtype) if add_bias_kv else None
        self.bias_v = _new_parameter((1, 1, width), dtype) if add_bias_kv else None
        self._reset_parameters()

    def _reset_parameters(self) -> None:
        for initialise, tensors in (
            (
                xavier_uniform_,
                (self.in_proj_weight, self.q_proj_weight, self.k_proj_weight, self.v_proj_weight),
            ),
            (zeros_, (self.in_proj_bias, self.out_proj.bias)),
            (xavier_normal_, (self.bias_k, self.bias_v)),
        ):
            for tensor in tensors:
                if tensor is not None:
                    initialise(tensor)

    def construct(
        self,
        query: Tensor,
        key: Tensor,
        value: Tensor,
        key_padding_mask: Tensor | None = None,
        need_weights: bool = True,
        attn_mask: Tensor | None = None,
        average_attn_weights: bool = True,
        is_causal: bool = False,
    ) -> tuple[Tensor, Tensor | None]:
        swap = self.batch_first and query.ndim == 3
        if swap:
            query, key, value = query.swapaxes(0, 1), key.swapaxes(0, 1), value.swapaxes(0, 1)
        output, shares = multi_head_attention_forward(
            query,
            key,
            value,
            self.embed_dim,
            self.num_heads,
            self.in_proj_weight,
            self.in_proj_bias,
            self.bias_k,
            self.bias_v,
            self.add_zero_attn,
            self.dropout,
            self.out_proj.weight,
            self.out_proj.bias,
            self.training,
            key_padding_mask,
            need_weights,
            attn_mask,
            not self._qkv_same_embed_dim,
            self.q_proj_weight,
            self.k_proj_weight,
            self.v_proj_weight,
            average_attn_weights=average_attn_weights,
            is_causal=is_causal,
        )
        return output.swapaxes(0, 1) if swap else output, shares
