"""What every scenario program shares: the tools, the scripted model and the truth log."""
