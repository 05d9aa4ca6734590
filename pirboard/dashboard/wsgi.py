import os

from django.core.wsgi import get_wsgi_application

from pirboard.dashboard import home

home.create()
os.environ.setdefault("DJANGO_SETTINGS_MODULE", "pirboard.dashboard.settings")
application = get_wsgi_application()
