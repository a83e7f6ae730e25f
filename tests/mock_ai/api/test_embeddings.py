import json
import math

import openai
import pytest

from tests.asking import send

PAGES = [
    "Deliveries take three working days.",
    "You can ask for a refund within a month.",
    "Our shop opens at nine in the morning.",
    "The weather in Lima is foggy.",
]


def vectors(sdk, given, **fields):
    fields = {"model": "text-embedding-3-small", "encoding_format": "float", **fields}
    return [one.embedding for one in sdk.embeddings.create(input=given, **fields).data]


@pytest.mark.parametrize("dimensions", [256, 1536])
def test_a_question_is_nearest_to_the_page_that_answers_it(sdk, dimensions):
    questions = [
        "How long does delivery take?",
        "Quiero un reembolso",
        "opening hours",
        "Is it raining?",
    ]
    pages = vectors(sdk, PAGES, dimensions=dimensions)
    for index, asked in enumerate(vectors(sdk, questions, dimensions=dimensions)):
        assert min(pages, key=lambda page: math.dist(page, asked)) is pages[index]


@pytest.mark.parametrize(
    ("given", "fields", "sizes"),
    [
        ("?", {}, [1536]),
        ([1, 2, 3], {"model": "text-embedding-3-large"}, [3072]),
        ([[1], [2, 3]], {"dimensions": 1}, [1, 1]),
    ],
)
def test_each_input_gets_a_vector_of_length_one(sdk, given, fields, sizes):
    made = vectors(sdk, given, **fields)
    assert list(map(len, made)) == sizes
    assert [math.hypot(*vector) for vector in made] == pytest.approx([1] * len(sizes))


def test_the_same_text_has_the_same_vector_in_another_process_and_in_base64(sdk):
    here = json.loads(b"".join(send("/v1/embeddings", {"input": PAGES}).body))
    # By default the SDK asks for base64, which its strict mode takes for a wrong type.
    lenient = openai.OpenAI(base_url=sdk.base_url, api_key="lab")
    with lenient:
        there = lenient.embeddings.create(model="lab", input=PAGES)
    assert [one.embedding for one in there.data] == [one["embedding"] for one in here["data"]]


@pytest.mark.parametrize(
    ("fields", "param"),
    [
        ({"input": ""}, "input"),
        ({"input": []}, "input"),
        ({"input": ["a", {"page": 1}]}, "input[1]"),
        ({"input": ["a", "x" * 40_000]}, "input[1]"),
        ({"input": ["a"] * 2049, "dimensions": 1}, "input"),
        ({"input": ["a"] * 1025, "dimensions": 3072}, "input"),
        ({"input": "a", "dimensions": 0}, "dimensions"),
    ],
)
def test_a_faulty_request_is_refused(fields, param):
    assert json.loads(send("/v1/embeddings", fields).body)["error"]["param"] == param
