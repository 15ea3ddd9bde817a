"""einops, which many models use and which has no MindSpore back end."""

from pt2ms.mappings.row import call, layer, unsupported

ROWS = {
    "einops.rearrange einops.repeat einops.einops.rearrange einops.einops.repeat": call(
        helper="rearrange", returns="view"
    ),
    "einops.reduce einops.einops.reduce": call(helper="einops_reduce", returns="view"),
    "einops.layers.torch.Rearrange": layer(helper="Rearrange", returns="view"),
    "einops.layers.torch.Reduce": layer(helper="Reduce", returns="view"),
    "einops.einsum": call(helper="einops_einsum"),
    "einops.pack": call(helper="pack", returns="unknown"),
    "einops.unpack": call(helper="unpack", returns="views"),
    "einops.parse_shape einops.asnumpy": unsupported(
        "einops does not know MindSpore's tensors; use shape or numpy()"
    ),
}
