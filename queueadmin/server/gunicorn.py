"""gunicorn's configuration. `serve` adds the address and the number of processes."""

from queueadmin.settings import LOGGING

wsgi_app = "queueadmin.wsgi"
threads = 4
timeout = 120
graceful_timeout = 5
control_socket_disable = True
logconfig_dict = LOGGING
