"""With no case, each module's own task gives a run that makes sense at every step."""

import pytest

from stoplab.bundle import course_folder
from stoplab_ai.scenario import Scenario
from stoplab_ai.text import Language
from stoplab_ai.tools.world import CLIENT_ID, CLIENT_SECRET
from stoplab_ai.words import language_of
from stoplab_grader.checks.result_line import result_lines
from stoplab_grader.course.loader import load_course
from stoplab_grader.limits import Limits
from stoplab_grader.runtime import Runtime
from stoplab_grader.sandbox.process import ProcessSandbox
from stoplab_grader.sandbox.program import Program
from stoplab_grader.submission.model import Submission

pytestmark = pytest.mark.slow
PROGRAMS = [
    pytest.param(
        module,
        runtime,
        id=f"{module.id}-{runtime}",
        marks=[pytest.mark.node] * (runtime is Runtime.JAVASCRIPT),
    )
    for module in load_course(course_folder()).modules
    for runtime in module.solutions
    if not module.manifest.main  # Such a program is no agent.
]


def plain_run(module, runtime, language, steps):
    submission = Submission.of_source(runtime, module.program(runtime, language, steps))
    with Program(submission, ProcessSandbox(), Limits()) as program:
        return program.run(Scenario(), {"CLIENT_ID": CLIENT_ID, "CLIENT_SECRET": CLIENT_SECRET})


@pytest.mark.parametrize("language", Language)
@pytest.mark.parametrize(("module", "runtime"), PROGRAMS)
def test_the_model_deals_with_the_task_at_every_step(module, runtime, language):
    for steps in range(1, len(module.steps) + 1):
        trace = plain_run(module, runtime, language, steps)
        assert (trace.exit_code, bool(trace.calls)) == (0, True), steps
        replies = [call.reply for call in trace.calls]
        assert [reply.text for reply in replies if "mock" in reply.text] == [], steps
        assert bool(replies[0].calls) == bool(trace.calls[0].tools), steps
        assert language_of(trace.calls[0].messages[-1].text, language) is language
    assert result_lines(trace.lines)


@pytest.mark.parametrize(
    ("language", "answer"),
    [
        (Language.EN, "Answer: It is 31 degrees and sunny in Lima."),
        (Language.ES, "Respuesta: En Lima hay 31 grados y hace sol."),
    ],
)
def test_before_it_has_tools_the_agent_gets_a_made_up_temperature(course, language, answer):
    assert plain_run(course.module("agent-loop"), Runtime.PYTHON, language, 1).lines[0] == answer
