import pytest

from stoplab_ai.unscripted.planner import plan_for


@pytest.mark.parametrize(
    ("prompt", "plan"),
    [
        ("Plan how to find the prices of bread, milk and kiwi.", ["bread", "milk", "kiwi"]),
        ("Give me a JSON list of steps to buy apples and olive oil", ["apples", "olive oil"]),
        ("I need a plan. How much are eggs, tea, and jam? Reply in JSON.", ["eggs", "tea", "jam"]),
        ("Make a plan for these:\n- nails\n- glue\nOnly JSON, please.", ["nails", "glue"]),
        (
            "Planifica cómo averiguar el precio del pan, la leche y el kiwi.",
            ["pan", "leche", "kiwi"],
        ),
        ("¿Cuánto cuestan el café y los higos? Dame un plan en JSON.", ["café", "higos"]),
        ("Who wrote Don Quixote?", []),
    ],
)
def test_a_plan_lists_the_things_that_the_prompt_asks_about(prompt, plan):
    assert plan_for(prompt) == plan
