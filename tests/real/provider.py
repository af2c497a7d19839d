"""oidc-provider-mock on loopback."""

import ssl
import threading

import httpx2
import oidc_provider_mock
from werkzeug.serving import make_server


class OidcProvider:
    def __init__(self, certificate=None, key=None):
        app = oidc_provider_mock.app(require_client_registration=True)
        self.server = make_server("127.0.0.1", 0, app, threaded=True, ssl_context=certificate and (certificate, key))
        self.url, self.ca = f"http{'s' if certificate else ''}://127.0.0.1:{self.server.port}", certificate
        verify = ssl.create_default_context(cafile=certificate)
        self.http = httpx2.Client(base_url=self.url, verify=verify, trust_env=False, timeout=60)

    def __enter__(self):
        threading.Thread(target=self.server.serve_forever, daemon=True).start()
        return self

    def __exit__(self, *_):
        self.http.close()
        self.server.shutdown()
        self.server.server_close()

    def register(self, site):
        """The id and the secret of a new client."""
        made = self.http.post("/oauth2/clients", json={"redirect_uris": [f"{site}/sign-in/oidc/callback/"]}).json()
        return made["client_id"], made["client_secret"]

    def set_person(self, subject, **claims):
        self.http.put(f"/users/{subject}", json=claims).raise_for_status()
