"""Takes jobs from a dashboard and runs them. It needs neither Django nor a database."""
