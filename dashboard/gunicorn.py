"""gunicorn's settings."""

wsgi_app = "dashboard.wsgi"
workers = 1
threads = 8
keepalive = 0  # an open page polls for ever, and its connection would hold up a stop
graceful_timeout = 3
loglevel = "warning"
control_socket_disable = True
