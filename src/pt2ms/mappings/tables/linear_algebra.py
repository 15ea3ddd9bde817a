"""Products, `torch.linalg`, and its older spellings."""

from pt2ms.mappings.row import call, unsupported

_THROUGH_HELPERS = (
    "vdot addmv addr addbmm kron cross inverse pinverse det logdet"
    " matrix_exp cholesky cholesky_solve cholesky_inverse lu_solve"
)
_LINALG_UNDER_OWN_NAME = (
    "cholesky eigvalsh inv matrix_exp matrix_norm multi_dot pinv solve_triangular svdvals"
    " tensorinv tensorsolve vecdot vector_norm"
)
_LINALG_PREFIXED = "cond cross lu_solve norm solve vander"

ROWS = {
    # Their dense case. Whatever makes a sparse tensor is marked.
    "torch.spmm torch.sparse.mm": call(helper="matmul"),
    **{f"torch.{name} Tensor.{name}": call(helper=name) for name in _THROUGH_HELPERS.split()},
    "torch.matmul torch.linalg.matmul": call(
        "(input, other) -> mint.matmul when real, nonempty", helper="matmul"
    ),
    "Tensor.matmul": call("(self, other) -> same when real, nonempty", helper="matmul"),
    "torch.mm": call("(input, mat2) -> ops.mm when real, nonempty", helper="mm"),
    "Tensor.mm": call("(self, mat2) -> same when real, nonempty", helper="mm"),
    "torch.bmm": call("(input, mat2) -> mint.bmm when real, nonempty", helper="bmm"),
    "Tensor.bmm": call("(self, mat2) -> same when real, nonempty", helper="bmm"),
    "torch.mv Tensor.mv": call("(input, vec) -> mint.matmul(input, vec) when real, nonempty", helper="mv"),
    "torch.dot Tensor.dot": call(
        "(input, tensor) -> mint.matmul(input, tensor) when real, nonempty", helper="dot"
    ),
    "torch.outer torch.ger Tensor.outer": call(
        "(input, vec2) -> ops.outer(input, vec2) when real", helper="outer"
    ),
    "Tensor.ger": call("(self, vec2) -> ops.outer(self, vec2) when real", helper="ger"),
    "torch.inner Tensor.inner": call(
        "(input, other) -> ops.inner(input, other) when real, nonempty", helper="inner"
    ),
    "torch.addmm": call("(input, mat1, mat2) -> ops.addmm when real, nonempty", helper="addmm"),
    "Tensor.addmm": call("(self, mat1, mat2) -> same when real, nonempty", helper="addmm"),
    "torch.baddbmm": call("(input, batch1, batch2) -> ops.baddbmm when real, nonempty", helper="baddbmm"),
    "Tensor.baddbmm": call("(self, batch1, batch2) -> same when real, nonempty", helper="baddbmm"),
    "torch.matrix_power torch.linalg.matrix_power": call("(input, n) -> ops.matrix_power"),
    "Tensor.matrix_power": call("(self, n) -> same"),
    "torch.chain_matmul": call(helper="chain_matmul"),
    "torch.einsum torch.functional.einsum": call(helper="einsum"),
    "torch.tensordot": call(helper="tensordot"),
    "torch.cdist": call(helper="cdist"),
    "torch.vander": call(helper="vander"),
    **{
        f"torch.{name} Tensor.{name}": call(helper=name, returns="tensors")
        for name in ("slogdet", "svd", "qr", "lu", "triangular_solve")
    },
    "torch.lu_unpack": call(helper="lu_unpack", returns="tensors"),
    **{f"torch.linalg.{name}": call(helper=name) for name in _LINALG_UNDER_OWN_NAME.split()},
    **{f"torch.linalg.{name}": call(helper=f"linalg_{name}") for name in _LINALG_PREFIXED.split()},
    **{
        f"torch.linalg.{name}": call(helper=name, returns="tensors")
        for name in ("cholesky_ex", "eigh", "inv_ex", "lstsq", "lu_factor", "slogdet", "solve_ex")
    },
    **{
        f"torch.linalg.{name}": call(helper=f"linalg_{name}", returns="tensors")
        for name in ("lu", "qr", "svd")
    },
    "torch.linalg.det": call(helper="det"),
    "torch.linalg.eig": call(helper="eig", returns="complex"),
    "torch.linalg.eigvals": call(helper="eigvals", returns="complex"),
    "torch.linalg.matrix_rank": call(helper="matrix_rank", returns="integers"),
    "torch.linalg.LinAlgError torch._C._LinAlgError": call(helper="LinAlgError", returns="object"),
    "torch.linalg.*": unsupported("use scipy.linalg on `.asnumpy()`, which has no gradient"),
    "torch.svd_lowrank torch.pca_lowrank": unsupported("take the leading columns of a full SVD"),
}
