"""The surface map: where depth measured surfaces, and where it saw empty space."""
