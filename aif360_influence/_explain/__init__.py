"""What an auditor asks of a repair: measures, rules, proxies and stability."""
