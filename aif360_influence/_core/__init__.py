"""Feature space, networks and influence, on arrays and without AIF360."""
