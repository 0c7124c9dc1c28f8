"""The Flask app."""

from flask import Flask

from webapp import health
from webapp.runtime import Runtime
from webapp.webhook import Webhook


def create_app(runtime: Runtime) -> Flask:
    app = Flask(__name__)
    app.register_blueprint(health.blueprint(runtime))
    app.wsgi_app = Webhook(app.wsgi_app, lambda: runtime.services)  # type: ignore[method-assign]
    return app
