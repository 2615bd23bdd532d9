"""Checks and a checkout in, findings out. Nothing here needs Django, a store or a model."""
