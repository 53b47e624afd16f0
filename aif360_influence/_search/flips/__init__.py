"""The searches that lower flips: the paper's two algorithms, and the greedy method."""
