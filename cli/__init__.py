"""The `rbfhand` command, one module a subcommand."""
