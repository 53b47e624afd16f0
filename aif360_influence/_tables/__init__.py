"""Turn ordinary tables into numbers. Only ``dataset`` loads AIF360."""
