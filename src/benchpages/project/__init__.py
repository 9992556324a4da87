"""A checkout opened: its config, its store, its commit graph, and the histories that they make."""
