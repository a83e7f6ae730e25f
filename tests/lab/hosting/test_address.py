import pytest

from stoplab.hosting.address import remember_address, with_address
from stoplab.settings import read_settings
from stoplab_grader.errors import InputError


@pytest.mark.parametrize(
    ("url", "address", "bind", "port"),
    [
        ("HTTP://192.168.1.20:8080/", "http://192.168.1.20:8080", "0.0.0.0", 8080),
        ("http://lab.school.test", "http://lab.school.test", "0.0.0.0", 80),
        ("https://lab.school.test:443", "https://lab.school.test", "127.0.0.1", 8000),
        ("http://localhost:8000", "http://localhost:8000", "127.0.0.1", 8000),
    ],
)
def test_one_address_sets_the_links_and_the_binding_and_is_remembered(
    tmp_path, url, address, bind, port
):
    plain = read_settings({"LAB_DATA": str(tmp_path)})
    remember_address(with_address(plain, "http://earlier.test:9"))
    remember_address(given := with_address(plain, url))
    for settings in (given, with_address(plain)):
        assert (settings.address, settings.bind, settings.port) == (address, bind, port)


@pytest.mark.parametrize(
    "url", ["", "lab.test", "http://lab.test/lab", "http://0.0.0.0", "http://a:0"]
)
def test_what_is_no_address_is_refused_with_examples(url):
    with pytest.raises(InputError, match="such as http"):
        with_address(read_settings({}), url)
