import sys
from contextlib import redirect_stdout

from smolagents import LogLevel, OpenAIServerModel, ToolCallingAgent, tool
from travel import QUESTION, get_capital, get_weather

for stream in (False, True):
    agent = ToolCallingAgent(
        [tool(get_capital), tool(get_weather)],
        OpenAIServerModel("gpt-4.1"),
        stream_outputs=stream,
        verbosity_level=LogLevel.OFF,
    )
    with redirect_stdout(sys.stderr):  # It shows a stream as it comes.
        answer = agent.run(QUESTION)
    print(answer)
