"""Helpers that only code converted for graph mode uses."""
