"""The live page of a lesson."""

from flask import Blueprint

routes = Blueprint("live", __name__, url_prefix="/classes/<class_id>/live")
