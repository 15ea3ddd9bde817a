"""The models that `models.py` compares."""

from typing import NamedTuple

import numpy as np


class Case(NamedTuple):
    module: str
    expression: str
    shape: tuple[int, ...]
    tokens: int = 0
    """For a language model, the size of its vocabulary; it then gets inputs and targets."""
    loads: bool = False
    """It brings its own weights, so none are copied across."""

    def inputs(self) -> list[np.ndarray]:
        random = np.random.RandomState(1)
        if self.tokens:
            return [random.randint(self.tokens, size=self.shape) for _ in range(2)]
        return [random.standard_normal(self.shape).astype(np.float32)]


# One of each architecture.
_CIFAR = """
    LeNet() VGG('VGG11') ResNet18() ResNet50() PreActResNet18() GoogLeNet() densenet_cifar() ResNeXt29_2x64d()
    MobileNet() MobileNetV2() DPN26() ShuffleNetG2() ShuffleNetV2(0.5) SENet18() PNASNetA() PNASNetB()
    RegNetX_200MF() RegNetY_400MF() SimpleDLA() DLA()
"""
_EFFICIENTNET = "EfficientNet(EfficientNetB0().cfg | {'dropout_rate': 0.0, 'drop_connect_rate': 0.0})"

# A small member of each family, with the image size after a colon where it is not 224.
_TIMM = """
    beit_base_patch16_224 resnet26t:64 botnet26t_256:256 cait_xxs24_224 coat_lite_tiny convit_tiny
    convmixer_768_32:56 convnext_atto:64 crossvit_tiny_240:240 cspresnet50:64 davit_tiny
    deit_tiny_distilled_patch16_224
    densenet121:64 dla34:64 dpn68:64 edgenext_xx_small:64 efficientformer_l1 efficientformerv2_s0
    efficientnet_b0:64 efficientvit_b0:64 efficientvit_m0 eva02_tiny_patch14_224 fasternet_t0:64 fastvit_t8:64
    focalnet_tiny_srf:64 gcvit_xxtiny ghostnet_050:64 hardcorenas_a:64 hgnetv2_b0:64 hiera_tiny_224
    hrnet_w18_small:64 inception_next_atto:64 inception_v3:96 levit_128s mambaout_femto:64
    maxvit_pico_rw_256:256
    poolformer_s12:64 mixer_s32_224 mobilenetv3_small_050:64 mobilevit_xxs:64 mvitv2_tiny nest_tiny
    nf_regnet_b0:64 pit_ti_224 pvt_v2_b0:64 rdnet_tiny:64 regnety_002:64 repghostnet_050:64 repvgg_a0:64
    repvit_m0_9:64 res2net50_26w_4s:64 resnest14d:64 resnet18:64 resnetv2_50:64 rexnet_100:64 selecsls42:64
    legacy_seresnet18:64 sequencer2d_s:56 shvit_s1:64 skresnet18:64 starnet_s050:64 swiftformer_xs:64
    swin_tiny_patch4_window7_224 swinv2_tiny_window8_256:256 tiny_vit_5m_224 tresnet_m:64 twins_pcpvt_small:64
    visformer_tiny vit_tiny_patch16_224 ese_vovnet19b_dw:64 xception41:64 xcit_nano_12_p16_224:64
"""

_GPT = "GPT(GPTConfig(block_size=16, vocab_size=50, n_layer=2, n_head=2, n_embd=16, bias={}))"

SUITES = {
    "cifar": [Case("models", text, (2, 3, 32, 32)) for text in (*_CIFAR.split(), _EFFICIENTNET)],
    "nanogpt": [Case("model", _GPT.format(bias), (2, 16), tokens=50) for bias in (True, False)],
    "timm-pretrained": [
        Case("timm", "create_model('resnet18.a1_in1k', pretrained=True)", (2, 3, 224, 224), loads=True)
    ],
    "timm": [
        Case("timm", f"create_model({name!r})", (2, 3, int(size or 224), int(size or 224)))
        for name, _, size in (text.partition(":") for text in _TIMM.split())
    ],
}
