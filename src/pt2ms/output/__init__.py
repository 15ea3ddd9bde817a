"""Changes to files, as a diff or on disk."""
