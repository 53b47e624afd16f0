"""Turn ordinary tables into numbers."""
