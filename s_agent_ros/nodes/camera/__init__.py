"""Finding and subscribing to a live camera's topics."""
