"""The commands: a module's public functions, or its Typer `group`. Each imports lazily."""
