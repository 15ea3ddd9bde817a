"""The code of the two child interpreters. It keeps to Python 3.9 and needs only NumPy and one framework.

launch -> original (PyTorch: record, trace) -> files -> converted (MindSpore: compare, locate)
"""
