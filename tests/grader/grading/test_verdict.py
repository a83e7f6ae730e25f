from stoplab_ai.conversation import Message
from stoplab_ai.journal import Call
from stoplab_ai.text import Language
from stoplab_grader.grading.verdict import verdicts
from stoplab_grader.trace import Ending, Trace

CALL = Call(status=200, messages=(Message("user", "Hi"),))


def test_after_three_runs_have_timed_out_the_rest_is_skipped(module):
    runs = []

    def never_stops(scenario, variables, commands):
        runs.append(scenario)
        return Trace(events=(CALL,), ending=Ending.TIME)

    statuses = [verdict.status for verdict in verdicts(module.checks, 1, Language.EN, never_stops)]
    assert statuses[:3] == ["passed", "failed", "failed"]
    assert set(statuses[3:]) == {"skipped"}
    assert len(runs) == 3


def test_cases_with_one_id_share_one_run(tiny):
    replies = []

    def run(scenario, variables, commands):
        replies.append(scenario.rules[0].text)
        return Trace(events=(CALL,), exit_code=0)

    found = list(verdicts(tiny.checks, 1, Language.EN, run))
    assert [len(verdict.results) for verdict in found] == [1, 3]
    assert replies == ["done", "stuck", "budget"]


def test_a_proof_that_names_no_mistake_stops_at_the_first_failing_case(tiny):
    def run(scenario, variables, commands):
        return Trace(events=(CALL,), exit_code=0)

    _gate, failed = verdicts(tiny.checks, 1, Language.EN, run, naming=False)
    assert (failed.status, len(failed.results)) == ("failed", 1)
