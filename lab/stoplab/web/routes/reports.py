"""A learner's printed report."""

from flask import Blueprint

routes = Blueprint("reports", __name__, url_prefix="/classes/<class_id>")
