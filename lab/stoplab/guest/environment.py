"""The variables of a workspace's shell."""

from stoplab_ai.tools.world import CLIENT_ID, CLIENT_SECRET


def program_environment(ai_url: str) -> dict[str, str]:
    """What a program reads to find the mock AI and its tools."""
    return {
        "AI_URL": ai_url,
        "OPENAI_BASE_URL": f"{ai_url}/v1",
        "OPENAI_API_KEY": "lab",
        "OPENAI_MODEL": "lab",
        "TOOLS_URL": f"{ai_url}/tools",
        "CLIENT_ID": CLIENT_ID,
        "CLIENT_SECRET": CLIENT_SECRET,
    }
