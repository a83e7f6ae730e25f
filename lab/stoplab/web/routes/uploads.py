"""Modules that instructors upload."""

from flask import Blueprint

routes = Blueprint("uploads", __name__, url_prefix="/uploads")
