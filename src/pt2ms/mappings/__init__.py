"""What each PyTorch name becomes, as data."""
