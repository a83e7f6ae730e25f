"""What a learner's page exchanges with a live lesson."""

from flask import Blueprint

routes = Blueprint("hands", __name__, url_prefix="/modules/<module>")
