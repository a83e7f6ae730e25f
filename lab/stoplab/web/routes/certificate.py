"""Offers the certificate of the lab's own authority, and says how to install it."""

from flask import Blueprint, Response, abort, render_template

from stoplab.messages import _
from stoplab.settings import PublicUrl
from stoplab.tls.certificate import Served
from stoplab.web.context import lab

routes = Blueprint("certificate", __name__)


@routes.get("/certificate")
def page() -> str:
    url = PublicUrl.parse(lab().settings.address)
    return render_template("certificate.html", served=_served(), url=url)


@routes.get("/certificate.crt")
def file() -> Response:
    headers = {"Content-Disposition": "attachment; filename=stoplab.crt"}
    return Response(_served().authority, headers=headers, content_type="application/x-x509-ca-cert")


@routes.app_template_global()
def own_certificate() -> Served | None:
    served = Served.read(lab().settings.tls_folder)
    return served if served and served.authority else None


def _served() -> Served:
    return own_certificate() or abort(
        404, _("This lab has no certificate that you need to install.")
    )
