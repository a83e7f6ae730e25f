from stoplab_ai.conversation import Message
from stoplab_ai.journal import Call
from stoplab_ai.text import Language
from stoplab_grader.grading.verdict import verdicts
from stoplab_grader.trace import Ending, Trace


def test_after_three_runs_have_timed_out_the_rest_is_skipped(module):
    runs = []

    def never_stops(scenario, variables):
        runs.append(scenario)
        return Trace(
            events=(Call(status=200, messages=(Message("user", "Hi"),)),), ending=Ending.TIME
        )

    statuses = [verdict.status for verdict in verdicts(module.checks, 1, Language.EN, never_stops)]
    assert statuses[:3] == ["passed", "failed", "failed"]
    assert set(statuses[3:]) == {"skipped"}
    assert len(runs) == 3
