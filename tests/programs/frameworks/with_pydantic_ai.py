import asyncio

from pydantic import BaseModel
from pydantic_ai import Agent
from travel import QUESTION, get_capital, get_weather


class Report(BaseModel):
    summary: str


async def main():
    for model in ("openai:gpt-5", "openai-chat:gpt-5"):
        agent = Agent(model, tools=[get_capital, get_weather])
        print((await agent.run(QUESTION)).output)
        print((await agent.run(QUESTION, output_type=Report)).output.summary)
        async with agent.run_stream(QUESTION) as streamed:
            print(await streamed.get_output())


asyncio.run(main())
