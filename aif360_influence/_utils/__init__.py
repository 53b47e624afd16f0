"""Arrays, checks, files, warnings and global state."""
