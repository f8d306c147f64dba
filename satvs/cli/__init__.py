"""The command line: options in, text out, and no learning logic."""
