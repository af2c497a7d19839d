"""gunicorn's configuration. `serve` adds the address and the number of processes."""

from gunicorn.app.wsgiapp import run

from queueadmin.settings import LOGGING

wsgi_app = "queueadmin.wsgi"
threads = 4
timeout = 120
graceful_timeout = 5
control_socket_disable = True
logconfig_dict = LOGGING

if __name__ == "__main__":
    # gunicorn puts the working directory first on the path. Started from here, it finds queueadmin imported already.
    run("gunicorn")
