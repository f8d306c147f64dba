"""Rule learning, prediction and saved rules."""
