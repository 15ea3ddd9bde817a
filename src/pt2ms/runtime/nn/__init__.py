"""Layers, `torch.nn.functional` and the methods of modules."""
