"""Layers: state, outputs in both modes, gradients and running statistics."""

import re

import numpy as np
import pytest
from harness import assert_same, assert_same_module, randn

from pt2ms.mappings.tables.layers import ROWS

LINE, IMAGE, VOLUME, TABLE = randn(2, 4, 7), randn(2, 4, 7, 6), randn(2, 4, 4, 5, 3), randn(5, 4)
OTHER, THIRD = randn(5, 4, seed=1), randn(5, 4, seed=2)
CHANCES, SOFT = 1 / (1 + np.exp(TABLE)), 1 / (1 + np.exp(OTHER))
LABELS, SIGNS = np.array([0, 3, 2, 2, 1]), np.array([1, -1, -1, 1, 1])
TOKENS = np.array([[1, 0, 4], [4, 4, 2]])
KINKS = np.array([[-100, -6, -5.5, -3, -1, -0.5, 0, 1e-4], [0.5, 1, 2, 3, 5, 6, 50, 100]], np.float32)

CASES = [
    (
        (KINKS,),
        """
        Identity(3,a=1) ReLU() SiLU() Sigmoid() Tanh() Softsign() Hardsigmoid() Hardswish() ReLU6() SELU()
        Mish() ELU() ELU(0.3) CELU() CELU(2) GELU() GELU('tanh') GELU(str('tanh')) LeakyReLU()
        LeakyReLU(0.2,True) ReLU(True) ReLU(bool(0)) SiLU(inplace=True) Hardsigmoid(True) ELU(inplace=True)
        Hardtanh(-3,2) Hardtanh(max_value=5) Threshold(0.5,-2) Softplus() Softplus(2,3) LogSigmoid()
        Tanhshrink() Hardshrink() Softshrink(1.0) Softmax(1) Softmax() LogSoftmax(dim=0) LogSoftmax()
        Softmin(1) GLU() GLU(0) GLU(*[1]) RReLU(0.2,0.2) Dropout(0) Dropout(1) Dropout1d(0.0) AlphaDropout(0)
        FeatureAlphaDropout(1) PReLU() PReLU(8,0.1) PReLU(init=1)
        """,
    ),
    (
        (LINE,),
        """
        Linear(7,3) Linear(7,3,bias=False) Linear(7,3,None) Linear(7,3,device='cpu') Softmax() Conv1d(4,6,3)
        Conv1d(4,6,2,padding='same',dilation=3,groups=2) Conv1d(4,2,3,2,2,padding_mode='circular')
        ConvTranspose1d(4,6,3,2,1,1,2) BatchNorm1d(4) InstanceNorm1d(4,affine=True,track_running_stats=True)
        MaxPool1d(2) MaxPool1d(3,2,1,2,True,True) AvgPool1d(3,2,1,True,False) LPPool1d(2,3)
        AdaptiveAvgPool1d(3) AdaptiveMaxPool1d(3,True) ConstantPad1d((2,-1),1.5) ZeroPad1d(1)
        ReflectionPad1d(2) ReplicationPad1d((0,3)) CircularPad1d(2) Upsample(scale_factor=1.5,mode='linear')
        LocalResponseNorm(2,1.0) Conv2d(2,3,3) ConvTranspose2d(2,3,2) InstanceNorm2d(2) MaxPool2d(2)
        AvgPool2d(2) Unfold(2) Fold((2,8),2)
        """,
    ),
    (
        (IMAGE,),
        """
        Flatten() Flatten(0,-2) Unflatten(1,(2,2)) Unflatten(-1,[3,-1]) Softmax2d() PixelShuffle(2)
        ChannelShuffle(2) Conv2d(4,6,3) Conv2d(4,8,(3,2),(2,1),(1,2),(1,2),4,False)
        Conv2d(4,2,(4,3),padding='same',padding_mode='reflect') Conv2d(4,2,3,padding='valid')
        Conv2d(np.int64(4),2,np.array([3,1]),padding=[1,0],padding_mode='replicate')
        ConvTranspose2d(4,2,3,2,1,1) ConvTranspose2d(4,6,(2,3),(3,2),0,(2,1),2,False,(1,2)) BatchNorm2d(4)
        BatchNorm2d(4,1e-3,0.7) BatchNorm2d(4,momentum=None) BatchNorm2d(4,affine=False)
        BatchNorm2d(4,track_running_stats=False) BatchNorm2d(4,bias=False) BatchNorm2d(4,momentum=0)
        SyncBatchNorm(4) InstanceNorm2d(4) InstanceNorm2d(4,1e-3,0.5,True,True) GroupNorm(2,4)
        GroupNorm(1,4,1e-2) GroupNorm(2,4,affine=False) GroupNorm(2,4,device='cpu') LayerNorm(6)
        LayerNorm([7,6],1e-2,bias=False) LayerNorm(6,elementwise_affine=False) RMSNorm(6)
        RMSNorm((7,6),1e-2,False) LocalResponseNorm(3,0.5) PReLU(4) Dropout2d(0) MaxPool2d(3,2,1)
        MaxPool2d((2,3),ceil_mode=True,return_indices=True) AvgPool2d(3,2,1,True)
        AvgPool2d(2,divisor_override=3) LPPool2d(2,2) AdaptiveAvgPool2d(1) AdaptiveAvgPool2d((3,None))
        AdaptiveAvgPool2d([2,9]) AdaptiveMaxPool2d(1) AdaptiveMaxPool2d((None,4)) AdaptiveMaxPool2d(3,True)
        ZeroPad2d((1,-1,0,2)) ConstantPad2d(1,2) ReflectionPad2d(2) ReplicationPad2d((1,0,2,3))
        CircularPad2d(1) Upsample(scale_factor=2) Upsample((5,9),mode='bicubic')
        Upsample(scale_factor=(1.3,0.6),mode='bilinear') UpsamplingNearest2d(9)
        UpsamplingBilinear2d(scale_factor=2) Unfold((2,3),2,1,(1,2)) Conv3d(2,3,3)
        """,
    ),
    ((IMAGE[:, :, :6],), "PixelUnshuffle(2)"),
    ((IMAGE,), "FractionalMaxPool2d(2,(4,3),None,True,torch.linspace(0,0.9,16).reshape(2,4,2))"),
    ((VOLUME,), "FractionalMaxPool3d(2,None,0.5,True,torch.linspace(0,0.9,24).reshape(2,4,3))"),
    ((TABLE, LABELS), "AdaptiveLogSoftmaxWithLoss(4,6,[1,3,5],1.5,True)"),
    (
        (VOLUME,),
        """
        Conv3d(4,2,(3,2,1),(2,1,1),1,groups=2) Conv3d(4,2,2,padding='same',padding_mode='reflect')
        ConvTranspose3d(4,2,2,2,1,1) ConvTranspose3d(4,2,2,dilation=2,groups=2) BatchNorm3d(4)
        InstanceNorm3d(4,affine=True) MaxPool3d(2) AvgPool3d(3,2,1) LPPool3d(2,2)
        AdaptiveAvgPool3d((2,None,2)) AdaptiveMaxPool3d(2) Dropout3d(1) ConstantPad3d(1,3.0) ZeroPad3d(1)
        ReflectionPad3d(2) ReplicationPad3d(1) CircularPad3d(1)
        Upsample(scale_factor=2,mode='trilinear',align_corners=True)
        """,
    ),
    (
        (TOKENS,),
        """
        Embedding(5,3) Embedding(5,3,padding_idx=-1) Embedding(5,3,max_norm=1.0)
        Embedding(5,3,scale_grad_by_freq=True) Embedding.from_pretrained(torch.ones(5,2))
        Embedding.from_pretrained(torch.ones(5,2),False,0) EmbeddingBag(5,3)
        EmbeddingBag(5,3,mode='max',padding_idx=4) EmbeddingBag.from_pretrained(torch.ones(5,2),mode='sum')
        """,
    ),
    (
        (TABLE, OTHER),
        """
        Bilinear(4,4,3) CosineSimilarity() CosineSimilarity(0,1.5) PairwiseDistance(1,keepdim=True) MSELoss()
        MSELoss(False) L1Loss(reduce=False) L1Loss(reduction='sum') SmoothL1Loss(beta=0.5)
        HuberLoss('sum',0.3)
        """,
    ),
    (
        (CHANCES, SOFT),
        """
        BCELoss() BCELoss(torch.arange(4.),size_average=False) BCEWithLogitsLoss()
        KLDivLoss(reduction='batchmean') BCEWithLogitsLoss(torch.arange(4.),pos_weight=torch.arange(4.))
        KLDivLoss(log_target=True) PoissonNLLLoss(False,True) MultiLabelSoftMarginLoss(torch.arange(4.))
        CrossEntropyLoss(label_smoothing=0.1)
        """,
    ),
    (
        (TABLE, LABELS),
        """
        CrossEntropyLoss() CrossEntropyLoss(torch.arange(4.),ignore_index=2,label_smoothing=0.2)
        NLLLoss(reduce=False) NLLLoss2d(torch.arange(4.)) MultiMarginLoss(2,0.5,torch.arange(4.))
        """,
    ),
    ((TABLE[:2], np.array([[3, 0, -1, 1], [1, 1, 2, -1]])), "MultiLabelMarginLoss()"),
    ((TABLE[:, 0], SIGNS), "HingeEmbeddingLoss(0.5) SoftMarginLoss()"),
    ((TABLE[:, 0], OTHER[:, 0], SIGNS), "MarginRankingLoss(0.5)"),
    ((TABLE, OTHER, SIGNS), "CosineEmbeddingLoss(0.1)"),
    ((TABLE, OTHER, SOFT), "GaussianNLLLoss(full=True)"),
    (
        (TABLE, OTHER, THIRD),
        """
        TripletMarginLoss(swap=True) TripletMarginWithDistanceLoss(distance_function=nn.CosineSimilarity())
        """,
    ),
    ((randn(6, 2, 4), np.array([1, 1, 2, 3, 2]), np.array([6, 5]), np.array([3, 2])), "CTCLoss()"),
    ((LINE[:, :, :2], np.tile([0, 3], (2, 4, 1))), "MaxUnpool1d(2)"),
    ((IMAGE[:, :, :1, :2], np.tile([0, 7], (2, 4, 1, 1))), "MaxUnpool2d(2)"),
    ((VOLUME[:, :, :1, :1, :2], np.tile([0, 7], (2, 4, 1, 1, 1))), "MaxUnpool3d(2)"),
]
LAYERS = [pytest.param(code, inputs, id=code) for inputs, text in CASES for code in text.split()]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(("code", "inputs"), LAYERS)
def test_layer(code, inputs):
    assert_same_module(f"nn.{code}", *inputs)


def test_every_layer_has_a_case():
    names = {key.removeprefix("torch.nn.") for key in ROWS if re.fullmatch(r"torch\.nn\.[A-Z]\w+", key)}
    assert {name for name in names if not name.startswith("Lazy")} <= {
        case.id.split("(")[0] for case in LAYERS
    }


@pytest.mark.parametrize(
    ("code", "names"),
    [
        (
            "Conv2d(4, 6, 3, 2, 1, groups=2, bias=False)",
            "in_channels out_channels kernel_size stride padding",
        ),
        (
            "Conv1d(4, 6, 3, padding='same', bias=False)",
            "padding dilation groups padding_mode transposed bias",
        ),
        ("ConvTranspose2d(4, 6, 3, 2, output_padding=1)", "output_padding transposed"),
        (
            "BatchNorm2d(4, affine=False)",
            "num_features eps momentum affine weight running_var num_batches_tracked",
        ),
        ("InstanceNorm2d(4)", "track_running_stats running_mean bias"),
        ("LayerNorm(4)", "normalized_shape eps elementwise_affine weight bias"),
        ("Embedding(4, 2, -1)", "num_embeddings embedding_dim padding_idx max_norm sparse"),
        ("MaxPool2d(2)", "kernel_size stride padding dilation ceil_mode"),
        ("AvgPool1d(2)", "kernel_size stride padding"),
        ("Upsample(scale_factor=2)", "scale_factor size mode"),
        ("ZeroPad2d(1)", "padding value"),
        ("Dropout(0.1)", "p inplace"),
        ("LeakyReLU(0.1)", "negative_slope inplace"),
        ("CrossEntropyLoss(size_average=False)", "reduction weight ignore_index"),
    ],
)
def test_attributes(code, names):
    assert_same(
        f"""
        layer = nn.{code}
        [type(layer).__name__, layer.training, [getattr(layer, name) for name in {names.split()}]]
        """
    )
