"""One module for each command. Each offers a Typer `app` and imports its work lazily."""
