"""Compare techniques on equal terms, and rerun the paper's study."""
