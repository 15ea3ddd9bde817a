"""Accounts of a conversion and of the converter, for people and for programs."""

REPORT_SUFFIXES = (".json", ".md", ".html")
