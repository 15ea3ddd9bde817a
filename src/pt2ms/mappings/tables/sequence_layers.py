"""Recurrent layers, packed sequences, attention and the Transformer."""

from pt2ms.mappings.row import call, dropped, layer

_TRANSFORMER_PARTS = ("", "Encoder", "Decoder", "EncoderLayer", "DecoderLayer")

ROWS = {
    "torch.nn.attention.sdpa_kernel torch.nn.attention.SDPBackend.*": dropped(
        "There is one attention kernel."
    ),
    **{
        f"torch.nn.{name}": layer(helper=name, returns="unknown")
        for name in ("RNNBase", "RNN", "GRU", "LSTM")
    },
    **{f"torch.nn.{name}": layer(helper=name) for name in ("RNNCell", "GRUCell")},
    "torch.nn.RNNCellBase": layer(helper="RNNCellBase", returns="unknown"),
    "torch.nn.LSTMCell": layer(helper="LSTMCell", returns="tensors"),
    **{
        f"torch.nn.utils.rnn.{name}": call(helper=name, returns="object")
        for name in ("PackedSequence", "pack_padded_sequence", "pack_sequence")
    },
    "torch.nn.utils.rnn.pad_packed_sequence": call(helper="pad_packed_sequence", returns="tensors"),
    "torch.nn.utils.rnn.pad_sequence": call(helper="pad_sequence", returns="integers"),
    "torch.nn.utils.rnn.unpad_sequence": call(helper="unpad_sequence", returns="views"),
    "torch.nn.utils.rnn.unpack_sequence": call(helper="unpack_sequence", returns="views"),
    "torch.nn.functional.scaled_dot_product_attention": call(helper="scaled_dot_product_attention"),
    "torch.nn.functional.multi_head_attention_forward": call(
        helper="multi_head_attention_forward", returns="tensors"
    ),
    "torch.nn.MultiheadAttention": layer(helper="MultiheadAttention", returns="tensors"),
    **{f"torch.nn.Transformer{part}": layer(helper=f"Transformer{part}") for part in _TRANSFORMER_PARTS},
    "torch.nn.Transformer.generate_square_subsequent_mask": call(helper="generate_square_subsequent_mask"),
    "torch.nn.modules.transformer._get_activation_fn": call(helper="get_activation_fn", returns="object"),
    "torch.nn.modules.transformer._get_clones": call(helper="get_clones", returns="cell"),
}
