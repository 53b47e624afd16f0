"""Train a user's model, and trace its decisions to training rows."""
