"""What happens when an assistant's hook runs `aimemory hook`."""
