"""One attempt, as staff see it."""

from flask import Blueprint

routes = Blueprint("attempts", __name__, url_prefix="/classes/<class_id>/learners/<member_id>/attempts")
