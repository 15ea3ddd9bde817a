"""Running a conversion over a text or a project, and its results."""
