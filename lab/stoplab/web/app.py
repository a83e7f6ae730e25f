"""Builds the `lab` service's Flask app, and says who may use each blueprint."""

from flask import Flask
from werkzeug.middleware.proxy_fix import ProxyFix

from stoplab.accounts.sign_ins import OWN_COMPUTER
from stoplab.web.access import Audience, guard_requests
from stoplab.web.assets import serve_asset
from stoplab.web.context import Lab
from stoplab.web.form_tokens import ignore_repeated_forms
from stoplab.web.forms import note_acceptance
from stoplab.web.headers import add_headers
from stoplab.web.request_log import LoggingFlask, log_change
from stoplab.web.responses import register_error_handlers
from stoplab.web.routes import (
    account,
    api,
    approvals,
    archive,
    assignments,
    attempts,
    auth,
    backups,
    certificate,
    classes,
    comments,
    course,
    exports,
    files,
    gradebook,
    hands,
    learner,
    live,
    members,
    modules,
    monitoring,
    probe,
    reports,
    roster,
    school,
    status,
    terminal,
    uploads,
    workspace,
)
from stoplab.web.templating import configure_templates
from stoplab_grader.limits import MAX_SUBMISSION_BYTES

_ROUTES = {
    Audience.ANYONE: (course, auth, certificate, monitoring),
    Audience.SIGNED_IN: (account, comments),
    Audience.WITH_A_LAB: (workspace, files, terminal, hands),
    Audience.INSTRUCTORS: (
        *(classes, gradebook, live, roster, assignments, exports, reports, archive),
        *(learner, attempts, members, modules, uploads),
    ),
    Audience.OWNER: (school, status, backups, approvals, probe),
    Audience.WORKSPACES: (api,),
}


def create_app(lab: Lab) -> Flask:
    app = LoggingFlask(__name__, static_folder=None)
    app.extensions["lab"] = lab
    app.json.sort_keys = False  # type: ignore[attr-defined]  # The order of files has a meaning.
    is_behind_proxy = bool(lab.settings.public_url and lab.settings.public_url.is_https)
    app.config.update(
        SECRET_KEY=lab.secret,
        MAX_CONTENT_LENGTH=2 * MAX_SUBMISSION_BYTES,
        MAX_FORM_MEMORY_SIZE=2 * MAX_SUBMISSION_BYTES,
        PERMANENT_SESSION_LIFETIME=OWN_COMPUTER,
        SESSION_COOKIE_NAME=f"{lab.settings.name}-session",
        SESSION_COOKIE_SAMESITE="Lax",
        SESSION_COOKIE_SECURE=is_behind_proxy,
        SESSION_REFRESH_EACH_REQUEST=False,
        SOCK_SERVER_OPTIONS={"max_message_size": 256 * 1024},
    )
    if is_behind_proxy:
        app.wsgi_app = ProxyFix(app.wsgi_app, x_for=1, x_proto=0)  # type: ignore[method-assign]
    configure_templates(app)
    audiences = {file.routes: audience for audience, files in _ROUTES.items() for file in files}
    for blueprint, audience in audiences.items():
        app.register_blueprint(blueprint)
        if audience in (Audience.INSTRUCTORS, Audience.OWNER):
            app.after_request_funcs[blueprint.name].append(log_change)
    app.add_url_rule("/health", "health", monitoring.health)
    app.add_url_rule("/static/<fingerprint>/<path:name>", "static", serve_asset)
    guard_requests(app, {blueprint.name: audience for blueprint, audience in audiences.items()})
    ignore_repeated_forms(app)
    register_error_handlers(app)
    app.after_request(note_acceptance)
    app.after_request(add_headers)
    return app
