"""Comments, as their learner reads and answers them."""

from flask import Blueprint

routes = Blueprint("comments", __name__, url_prefix="/account/comments")
