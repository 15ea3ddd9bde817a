"""Helpers for gradients, optimizers, schedulers, mixed precision, seeds and distributed training."""
