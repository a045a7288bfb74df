"""The bench commands' conversations with the user."""
