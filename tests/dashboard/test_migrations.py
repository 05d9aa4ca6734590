from django.core.management import call_command


def test_the_migrations_match_the_models(db):
    call_command("makemigrations", "--check", "--dry-run")
