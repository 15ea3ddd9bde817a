"""Each helper stands beside a case in which plain MindSpore fails or differs."""

# ruff: noqa: E501 (a line of cases is a topic)
import contextlib

import mindspore
import numpy as np
import pytest
from harness import assert_differs, randn

from pt2ms.mappings.tables import in_place

INPUTS = {"x": randn(2, 3), "y": randn(2, 4, 3), "i": np.array([1, 0])}

# These are spelled alike in both frameworks, apart from `torch.` becoming `ops.`.
SAME_SPELLING = """
    x[i - 1]; y[:, ::2]; x[np.array([0])]; y[0, :, i]
    t = x[i]|t[0] = 0|x; t = x.view(-1)|x[x > 0] = 0|t; t = [x]|x += 1|t; t = x[0]|x[:, i] += 1|t * x
    f"{x.sum():.2f}"; np.float32(2) * x
    torch.tensor(range(2)); torch.as_tensor([1]); torch.asarray([1]); torch.frombuffer(bytearray(b"a"), dtype=i.byte().dtype)
    torch.zeros(2, 3); torch.ones(()); torch.empty(2, requires_grad=True).shape; torch.full((1,), 0.5)
    torch.scalar_tensor(1); torch.zeros_like(x, device="cpu"); torch.ones_like(x, device="cpu")
    torch.full_like(x, 1, device="cpu"); torch.eye(2, device="cpu"); torch.arange(np.int64(2)); torch.range(0, 2, 1)
    torch.linspace(0, 7, 50)[-1] == 7; torch.logspace(0, 1, 2, 2.5); torch.tril_indices(2, 2, device="cpu")
    torch.triu_indices(2, 2, device="cpu"); x.new_zeros(2, 3); x.new_ones(2, 3); x.new_empty(2, 3).shape
    x.new_full((1,), 2); x.new_tensor([1]); x.new([1]); torch.FloatTensor([1]); torch.finfo(x.dtype).bits
    torch.iinfo(i.dtype).bits; torch.result_type(x, i); torch.promote_types(x.dtype, i.dtype)
    torch.can_cast(x.dtype, i.dtype); x.long().float() + x; x.int().float() + x; x.short().float() + x
    x.char(); x.abs().byte().float() + x
    x.bool() * x; x.to(i).float() + x; x.type(); x.device.type; x.device.index; x.is_cuda; x.get_device(); x.cpu()
    x.size(); x.shape.numel(); x.element_size(); type(x.stride()) is tuple or isinstance(x.stride(), tuple)
    x.clone(); x.detach(); x.view(size=(6,)); x.resize_as(x); x.squeeze(dim=0); x.unflatten(1, (1, 3))
    x.expand(size=(2, 3)); x.tile([1, 2]); x.repeat(1, 2); x.narrow(1, -1, 1); x.select(1, 0); x.flip(0)
    x.roll(1); x.rot90(); x.unfold(1, 2, 1); x.as_strided((2,), (1,)); torch.atleast_1d(x, x)
    torch.atleast_2d(x, x); torch.atleast_3d(x, x); torch.broadcast_shapes((1,), (2,)); torch.broadcast_tensors(x, x)
    torch.cat([x, x > 0]); torch.stack([x, x > 0]); torch.hstack([x, x > 0]); torch.vstack([x, x > 0])
    torch.dstack([x, x > 0]); torch.column_stack([x, i]); torch.block_diag(x, i); x.split([i[0], i[0]])
    x.split_with_sizes([1, 1]); x.tensor_split(i); i.hsplit(2)
    torch.cartesian_prod(i); torch.combinations(x[0], 4)
    (x > 0).repeat_interleave(2); x.gather(0, i[None], sparse_grad=False); x.index_select(0, i[0])
    x.take_along_dim(i); torch.take(x, i); x.nonzero(as_tuple=True); x.masked_fill(x > 0, i[0])
    x[0].masked_scatter(x > 0, y); x.scatter(1, i[:, None], 1); x.scatter_add(0, i[None], x[:1, :2])
    x.scatter_reduce(0, i[None], x[:1, :2], "sum"); x.index_add(0, i, x); x.index_copy(0, i, x); x.index_fill(0, i, 1)
    x.index_reduce(0, i, x, "mean"); x.index_put((x > 0,), x[0, 0]); x.put(i, x[0, :2])
    x.select_scatter(x[0], dim=0, index=1); x.slice_scatter(x, dim=0); x.diagonal(dim1=0, dim2=1)
    (x.data * math.inf).diagonal_scatter(x[0, :2]); torch.diag_embed(x > 0); x.diag(); x.diagflat(offset=1) + (x > 0).diagflat(1)
    torch.trace(i[None].int()); torch._assert(True, ""); x.cfloat(); x.cdouble(); x.numpy(force=True)
    i[0].is_nonzero(); x.to_dense(); x.resolve_conj(); x.resolve_neg(); x.is_same_size(x)
"""
CASES = [
    case.strip().replace("|", "\n") for line in SAME_SPELLING.strip().split("\n") for case in line.split(";")
]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("code", CASES)
def test_the_same_spelling_differs(code):
    assert_differs(code, code.replace("torch.", "ops."), **INPUTS)


def test_kernels_remember_a_shape_that_data_has_replaced():
    code = "t = y.data\nkept = {0}(t)\nt.data = t.data.view(-1)\n{0}(t)"
    assert_differs(code.format("torch.clone"), code.format("ops.deepcopy"), **INPUTS)


def test_mindspore_has_no_in_place_method_that_reaches_a_view():
    """Every one is missing, raises, or leaves the view's base as it was."""
    names = [name.partition(".")[2] for key in in_place.ROWS for name in key.split() if name[0] == "T"]
    present = [name for name in names if hasattr(mindspore.Tensor, name)]
    assert {"add_", "copy_", "zero_"} <= set(present)
    for name in present:
        for arguments in [(), (2.0,), (mindspore.Tensor(randn(2)) + 5,)]:
            base = mindspore.Tensor(INPUTS["x"])
            with (
                mindspore._no_grad(),
                contextlib.suppress(RuntimeError, TypeError, ValueError, AttributeError),
            ):
                getattr(base[:, 0], name)(*arguments)
            np.testing.assert_array_equal(base.asnumpy(), INPUTS["x"], name)
