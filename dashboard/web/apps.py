from importlib import import_module

from django.apps import AppConfig
from django.utils.module_loading import autodiscover_modules


class Web(AppConfig):
    name = "dashboard.web"

    def ready(self) -> None:
        # A page may show a stored message whose maker this process has never imported.
        import_module("runner.wordings")
        autodiscover_modules("wordings")
