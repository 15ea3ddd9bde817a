"""Checkpoint files. Only `loading`, `saving`, `whole_models` and `hub` need MindSpore; the rest need NumPy."""
