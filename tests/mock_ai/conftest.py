import httpx
import openai
import pytest

from tests.asking import KEY
from tests.labs import lab_ai
from tests.provider import provider


@pytest.fixture(scope="session")
def url(tmp_path_factory):
    with lab_ai(tmp_path_factory.mktemp("ai")) as address:
        yield address


@pytest.fixture
def http(url):
    with httpx.Client(base_url=url, headers=KEY, trust_env=False, timeout=60) as client:
        yield client


@pytest.fixture
def sdk(url):
    """Return the openai SDK, set to refuse any reply that departs from its types."""
    options = {"max_retries": 0, "_strict_response_validation": True}
    with openai.OpenAI(base_url=f"{url}/v1", api_key="lab", **options) as client:
        yield client


@pytest.fixture
def scripted(http, sdk):
    """Return a function that posts a scenario and returns the SDK pointed at it."""

    def post(*rules, **options):
        posted = http.post("/scenarios", json={"rules": rules}).raise_for_status().json()
        return sdk.with_options(base_url=posted["base_url"], **options)

    return post


@pytest.fixture
def real():
    with provider() as server:
        yield server
