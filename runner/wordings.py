"""What the runner and the worker say in text that the dashboard stores."""
