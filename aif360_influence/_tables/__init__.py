"""Users' tables, labels and groups, read once into plain values."""
