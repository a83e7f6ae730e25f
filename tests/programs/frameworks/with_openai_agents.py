import asyncio

from agents import Agent, Runner, function_tool, set_tracing_disabled
from travel import QUESTION, get_capital, get_weather

set_tracing_disabled(True)  # Traces would go to OpenAI itself, whatever the base URL.
tools = [function_tool(get_capital), function_tool(get_weather)]
agent = Agent(name="Guide", instructions="Help the traveller.", tools=tools)


async def main():
    print((await Runner.run(agent, QUESTION)).final_output)
    streamed = Runner.run_streamed(agent, QUESTION)
    async for _event in streamed.stream_events():
        pass
    print(streamed.final_output)


asyncio.run(main())
