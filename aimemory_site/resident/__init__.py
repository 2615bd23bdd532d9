"""The resident process: one model and one set of open stores for all of a user's clients."""
