"""Two tools, and a question that needs one after the other."""

QUESTION = "What is the weather in the capital of Peru?"


def get_capital(country: str) -> str:
    """The capital of a country.

    Args:
        country: Its name in English.
    """
    return {"Peru": "Lima"}[country]


def get_weather(city: str) -> str:
    """The weather in a city.

    Args:
        city: Its name in English.
    """
    return {"Lima": "Foggy at 17 degrees"}[city]
