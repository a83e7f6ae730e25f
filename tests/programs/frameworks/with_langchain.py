from langchain.agents import create_agent
from langchain_openai import ChatOpenAI
from travel import QUESTION, get_capital, get_weather

for options in ({}, {"streaming": True}, {"use_responses_api": True}):
    agent = create_agent(ChatOpenAI(model="gpt-5", **options), [get_capital, get_weather])
    print(agent.invoke({"messages": [QUESTION]})["messages"][-1].text)
