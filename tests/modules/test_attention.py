import mindspore
import numpy as np
import pytest
from harness import assert_same, assert_same_module, ms_compat, randn

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

HIDDEN = np.triu(np.ones((3, 4), bool), 2)
PADDING = np.array([[False, False, True, True], [False, False, False, True]])


@pytest.mark.parametrize(
    "arguments",
    [
        "q, k, v",
        "q[0, 0], k[0, 0], v[0, 0], scale=0.3",
        "q, k[:1], v[:1], is_causal=True",
        "q, k, v, hidden",  # Its last row sees nothing.
        "q, k, v, attn_mask=bias",
        "q, k, v, bias.masked_fill(~hidden, -math.inf)",
        "q[:0], k[:0], v[:0]",
        "q, k[:, :2], v[:, :2], enable_gqa=True",
        "query=q.double(), key=k.double(), value=v.double(), dropout_p=0.0",
    ],
)
def test_scaled_dot_product_attention(arguments):
    tensors = {"q": randn(2, 4, 3, 5), "k": randn(2, 4, 4, 5), "v": randn(2, 4, 4, 2), "bias": randn(3, 4)}
    assert_same(f"F.scaled_dot_product_attention({arguments})", hidden=HIDDEN, **tensors)


def test_attention_dropout_keeps_the_mean():
    mindspore.set_seed(0)
    ones = mindspore.ops.ones((200, 50))
    output = ms_compat.scaled_dot_product_attention(ones, ones, ones, dropout_p=0.5).asnumpy()
    assert output.mean() == pytest.approx(1, abs=0.03)
    assert output.std() == pytest.approx(200**-0.5, rel=0.3)


@pytest.mark.parametrize(
    ("options", "keywords"),
    [
        ("", {}),
        ("bias=False", {"need_weights": False, "attn_mask": HIDDEN}),
        ("", {"attn_mask": randn(4, 3, 4), "key_padding_mask": PADDING, "average_attn_weights": False}),
        ("add_bias_kv=True, add_zero_attn=True", {"attn_mask": HIDDEN, "key_padding_mask": PADDING}),
        ("", {"attn_mask": np.triu(np.ones((3, 4), bool), 1), "is_causal": True, "need_weights": False}),
    ],
)
def test_multihead_attention(options, keywords):
    inputs = randn(3, 2, 6), randn(4, 2, 6), randn(4, 2, 6, seed=1)
    assert_same_module(f"nn.MultiheadAttention(6, 2, {options})", *inputs, **keywords)


@pytest.mark.parametrize("batch", [(), (2,)])
def test_other_key_sizes_and_batch_first(batch):
    inputs = randn(*batch, 3, 6), randn(*batch, 4, 2), randn(*batch, 4, 5), PADDING if batch else PADDING[0]
    assert_same_module(
        "nn.MultiheadAttention(6, 3, kdim=2, vdim=5, batch_first=True)", *inputs, graph=bool(batch)
    )


@pytest.mark.parametrize("need_weights", [False, True])
def test_a_query_that_sees_no_key(need_weights):
    weights = "w, None, None, None, False, 0, w[:4], w[0]"
    code = f"F.multi_head_attention_forward(x, x, x, 4, 2, {weights}, True, p, {need_weights})"
    assert_same(
        code, x=randn(3, 2, 4), w=randn(12, 4), p=np.arange(6).reshape(2, 3) > 1, grad=not need_weights
    )


def test_the_functional_form_with_static_keys():
    assert_same(
        "F.multi_head_attention_forward(x, x, x, 4, 2, w, None, None, None, False, 0.5, w[:4], w[0],"
        " training=False, static_k=k, static_v=k * 2)",
        x=randn(3, 2, 4),
        w=randn(12, 4),
        k=randn(4, 5, 2),
    )


@pytest.mark.parametrize(
    "code",
    [
        "nn.TransformerEncoderLayer(6, 2, 8, 0.0)",
        "nn.TransformerEncoderLayer(6, 2, 8, 0.0, 'gelu', 1e-3, norm_first=True, bias=False)",
        "nn.TransformerEncoder(nn.TransformerEncoderLayer(6, 2, 8, 0.0, nn.PReLU()), 2, nn.LayerNorm(6))",
    ],
)
def test_encoders(code):
    assert_same_module(code, randn(4, 2, 6), randn(4, 4), PADDING)


@pytest.mark.parametrize("options", ["activation=F.silu", "norm_first=True"])
def test_transformer(options):
    masks = {"memory_mask": HIDDEN, "src_key_padding_mask": PADDING, "tgt_mask": randn(3, 3)}
    code = f"nn.Transformer(6, 2, 1, 1, 8, 0.0, batch_first=True, {options})"
    assert_same_module(code, randn(2, 4, 6), randn(2, 3, 6), **masks)


def test_transformer_compiles():
    assert_same_module(
        "nn.Transformer(4, 2, 1, 1, 4)", randn(2, 1, 4), randn(3, 1, 4), graph=True, train=False
    )


@pytest.mark.parametrize("padding", [PADDING, PADDING[:, ::-1].copy()])
def test_inference_leaves_zeros_in_trailing_padding(padding):
    assert_same_module(
        """
        class Net(nn.Module):
            def __init__(self):
                super().__init__()
                self.encoder = nn.TransformerEncoder(nn.TransformerEncoderLayer(6, 2, 8, batch_first=True), 1)

            @torch.no_grad()
            def forward(self, x, padding):
                return self.encoder(x, src_key_padding_mask=padding)
        Net()
        """,
        randn(2, 4, 6),
        padding,
        train=False,
    )


def test_masks_and_clones():
    assert_same(
        """
        layers = nn.TransformerDecoder(nn.TransformerDecoderLayer(4, 2, 4), 2).layers
        copied = torch.equal(layers[0].linear1.weight, layers[1].linear1.weight)
        nn.Transformer.generate_square_subsequent_mask(3), copied, layers[0].self_attn.out_proj.bias * 1
        """
    )


def test_private_functions_that_projects_import():
    assert_same(
        "from torch.nn.modules.transformer import _get_activation_fn, _get_clones\n"
        "_get_activation_fn('gelu')(x), list(_get_clones(nn.Linear(1, 1), 2).state_dict())",
        x=randn(3),
    )
