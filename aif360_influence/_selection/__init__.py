"""Choose the rows to remove: the paper's two algorithms, and the greedy method."""
