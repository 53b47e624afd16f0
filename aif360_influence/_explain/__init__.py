"""What an auditor asks of a repair: what it did, its rules, proxies, stability and pushes."""
