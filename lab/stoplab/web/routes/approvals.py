"""The owner's approval of uploaded modules."""

from flask import Blueprint

routes = Blueprint("approvals", __name__, url_prefix="/school/uploads")
