"""Helpers for `torch.*` functions and Tensor methods."""
