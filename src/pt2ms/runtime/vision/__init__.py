"""Images: transforms, datasets and grids."""
