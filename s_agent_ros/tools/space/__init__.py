"""Free space, as the tools need it: routes, passages, goals and the tops of things."""
