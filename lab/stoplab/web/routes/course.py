"""The course and its lessons. Someone who is not signed in gets a preview."""

from flask import Blueprint, abort, render_template, request

from stoplab.accounts.people import anyone_may_sign_up
from stoplab.classroom import comments
from stoplab.classroom.module_access import may_publish
from stoplab.learning.progress import ModuleProgress, course_view
from stoplab.settings import NO_DOCKER
from stoplab.web.context import lab, language, open_course, visitor
from stoplab.web.lesson_panels import lesson_text, panels_of
from stoplab.web.markup import title_and_rest
from stoplab_grader.runtime import Runtime

routes = Blueprint("course", __name__)


@routes.get("/")
def front() -> str:
    with open_course() as module_access:
        view = course_view(module_access, language())
        pages = {name: title_and_rest(text)[0] or name for name, text in view.pages.items()}
        return render_template(
            "course.html",
            course=view,
            pages=pages,
            written_in={
                one.id: one.language_for(language()) for one in module_access.course.modules
            },
            classes=module_access.classes,
            private=module_access.private,
            may_sign_up=anyone_may_sign_up(module_access.session),
        )


@routes.get("/modules/<module>")
def lesson(module: str) -> str:
    with open_course() as module_access:
        course, reader = module_access.course, module_access.person
        if module not in (*course.ids, *course.broken):
            abort(404)
        progress = ModuleProgress(module_access, course.module(module), language())
        view = progress.view()
        has_no_workspace = visitor() and not lab().workspaces.has(reader.id)
        why_closed = view.closed or (has_no_workspace and NO_DOCKER)
        is_live = bool(view.runtime and not why_closed)
        asked = None if is_live else request.args.get("runtime")
        runtime = Runtime(asked) if asked and asked in view.runtimes else progress.runtime
        panels = panels_of(progress, {}) if is_live else None
        text = panels.parts["lesson"] if panels else lesson_text(progress, runtime, is_live=False)
        threads = comments.of_learner(module_access.session, reader.id)
        return render_template(
            "lesson.html",
            module=view,
            text=text,
            written_in=progress.module.language_for(language()),
            runtime=runtime,
            why_closed=why_closed,
            is_own=module in course.own,
            is_private=module in module_access.private,
            may_publish=reader.teaches and may_publish(module_access.session, reader, module),
            panels=panels,
            has_comments=any(thread.module == module for thread in threads),
            entry=progress.module.entry(progress.working_in),
            project=lab().workspaces.project,
            may_sign_up=anyone_may_sign_up(module_access.session),
        )


@routes.get("/pages/<name>")
def page(name: str) -> str:
    if not (text := lab().course().pages.get(name)):
        abort(404)
    title, rest = title_and_rest(text.say(language()))
    return render_template(
        "text.html", title=title or name, text=rest, module=None, written_in=None
    )
