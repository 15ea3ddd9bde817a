"""Runs codemods over one file and splices their results into its text."""
