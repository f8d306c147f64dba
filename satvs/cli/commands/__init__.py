"""One module a subcommand. Each imports the API lazily, so that `--help` starts at once."""
