"""The nine tools, by name."""

from mcp_bridge.tools import memory, session

_OF_MEMORY = (memory.find, memory.create, memory.revise, memory.browse, memory.context)
_OF_SESSION = (session.save_summary, session.save_prompt, session.start, session.checkpoint)
TOOLS = {tool.name: tool for tool in (*_OF_MEMORY, *_OF_SESSION)}
