"""How Paddle's own CI launches a test file."""
