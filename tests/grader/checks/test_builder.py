import pytest

from stoplab_grader.authoring import (
    Ask,
    CaseBuilder,
    Language,
    Rule,
    Text,
    ToolFault,
    When,
    World,
    calls_the_model,
)

DOWN, SLOW = ToolFault(path="/weather", status=503), ToolFault(path="/tickets", delay=1)


def test_texts_are_put_into_the_language_and_a_case_overrides_shared_variables():
    build = CaseBuilder(Language.ES, variables={"MAX_STEPS": 6, "NOTE": Text("Hi", "Hola")})
    case = build.case("one", task=Text("Go", "Anda"), variables={"MAX_STEPS": 0})
    assert case.variables == {"TASK": "Anda", "MAX_STEPS": "0", "NOTE": "Hola"}
    assert build.case("two").variables == {"MAX_STEPS": "6", "NOTE": "Hola"}


def test_rules_come_before_the_replies_of_which_the_last_repeats():
    ask, on_error = Ask(name="look"), Rule(when=When(result=("error",)), text="Oh")
    build = CaseBuilder(Language.ES)
    case = build.case("one", replies=[ask, Text("Done", "Hecho")], rules=[on_error])
    first = Rule(when=When(turn=1), calls=(ask,))
    assert case.scenario.rules == (on_error, first, Rule(text="Hecho"))


def test_faults_are_added_to_the_shared_world_or_to_the_cases_own():
    build = CaseBuilder(Language.EN, World(client_id="shared", faults=(DOWN,)))
    shared = build.case("one", faults=[SLOW]).scenario.world
    own = build.case("two", world=World(client_id="own"), faults=[SLOW]).scenario.world
    assert shared == World(client_id="shared", faults=(DOWN, SLOW))
    assert own == World(client_id="own", faults=(SLOW,))


def test_an_expectation_that_was_not_called_is_refused():
    with pytest.raises(ValueError, match=r"calls_the_model\(\)"):
        CaseBuilder(Language.EN).case("one", calls_the_model)
