"""The Django project: the site, its API and the `pirboard` command."""
