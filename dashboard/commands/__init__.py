"""The `pirboard` command: its subcommands, their output, and the processes of `up`."""
