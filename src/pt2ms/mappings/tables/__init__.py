"""One module per topic, each with a `ROWS` dict. All modules here are loaded."""
