"""Between AIF360's datasets and plain tables."""
