"""Finding and reading the files to convert."""
