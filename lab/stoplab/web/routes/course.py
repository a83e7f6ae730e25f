"""The course and its lessons. A visitor gets a preview."""

from flask import Blueprint, abort, render_template, request

from stoplab.accounts.people import anyone_may_sign_up
from stoplab.classroom.module_access import ModuleAccess
from stoplab.classroom.publishing import may_publish
from stoplab.learning.answers import answers_of
from stoplab.learning.progress import ModuleProgress, course_view
from stoplab.settings import NO_DOCKER
from stoplab.store.tables import Person, Role
from stoplab.web.context import lab, language, visitor
from stoplab.web.lesson_panels import progress_of
from stoplab.web.markup import Hands, markdown, title_and_rest
from stoplab_grader.runtime import Runtime

routes = Blueprint("course", __name__)


@routes.get("/")
def front() -> str:
    course = lab().course()
    with lab().database.read() as session:
        standing = ModuleAccess(session, _reader(), course)
        view = course_view(session, standing, language())
        pages = {name: title_and_rest(text)[0] or name for name, text in view.pages.items()}
        return render_template(
            "course.html",
            course=view,
            pages=pages,
            classes=standing.classes,
            private=standing.private,
            may_sign_up=anyone_may_sign_up(session),
        )


@routes.get("/modules/<module>")
def lesson(module: str) -> str:
    course, reader = lab().course(), _reader()
    with lab().database.read() as session:
        standing = ModuleAccess(session, reader, course)
        if module not in (*standing.course.ids, *standing.course.broken):
            abort(404)
        study = ModuleProgress(session, standing, standing.course.module(module), language())
        view = study.view()
        barred = view.closed or (visitor() and not lab().workspaces.has(reader.id) and NO_DOCKER)
        is_live = bool(view.runtime and not barred)
        asked = None if is_live else request.args.get("runtime")
        runtime = Runtime(asked) if asked and asked in view.runtimes else study.runtime
        answers = answers_of(study)
        sections = [
            (
                section,
                markdown(
                    section.for_runtime(runtime),
                    Hands(answers, study.module.gap(runtime, section.id)) if is_live else None,
                ),
            )
            for section in study.module.lessons[language()].sections
        ]
        return render_template(
            "lesson.html",
            module=view,
            sections=sections,
            runtime=runtime,
            barred=barred,
            is_own=module in course.own,
            is_private=module in standing.private,
            may_publish=reader.teaches and may_publish(session, reader, module),
            progress=progress_of(study) if is_live else None,
            project=lab().workspaces.project,
            may_sign_up=anyone_may_sign_up(session),
        )


@routes.get("/pages/<name>")
def page(name: str) -> str:
    if not (text := lab().course().pages.get(name)):
        abort(404)
    title, rest = title_and_rest(text.say(language()))
    return render_template("text.html", title=title or name, text=rest, module=None)


def _reader() -> Person:
    """A visitor reads as a learner who has done nothing."""
    return visitor() or Person(id="", role=Role.LEARNER, name="", signed_up_alone=True)
