"""Checkpoint files. `reader` and all that it imports need NumPy, but not MindSpore."""
