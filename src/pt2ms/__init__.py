"""Migrate PyTorch source code to MindSpore."""
