"""Find the edits: the rounds, the guards and the picking."""
