import gc
import os
from importlib import import_module

from django.conf import settings
from django.core.wsgi import get_wsgi_application

from dashboard import home

home.create()
os.environ.setdefault("DJANGO_SETTINGS_MODULE", "dashboard.settings")
application = get_wsgi_application()
# Freeze the site's code, or now and then a request would pay for a collection that walks it.
import_module(settings.ROOT_URLCONF)
gc.freeze()
gc.set_threshold(20_000)  # a request makes thousands of objects, and frees them itself
