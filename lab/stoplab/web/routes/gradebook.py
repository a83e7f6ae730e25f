"""A class's gradebook."""

from flask import Blueprint

routes = Blueprint("gradebook", __name__, url_prefix="/classes/<class_id>")
