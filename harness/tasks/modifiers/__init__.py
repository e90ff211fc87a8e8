"""Effect modifiers on a network."""
