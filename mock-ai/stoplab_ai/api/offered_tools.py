"""Works out which tools a request to `/v1/responses` offers, and which the model may call."""

from collections.abc import Iterable, Iterator, Sequence

from stoplab_ai.api.model_request import require_one_of, tool_from
from stoplab_ai.api.shapes import Object
from stoplab_ai.conversation import Choice, Tool

_OWN = ("function", "custom")
_Key = tuple[str | None, str]
"""A tool's namespace and name."""


class OfferedTools:
    """The function tools and custom tools of a request, after the items that change them."""

    def __init__(self, tools: Iterable[Object], history: Sequence[Object], new: int) -> None:
        """The last `new` items of the history are those of the request's input."""
        self._defined: dict[_Key, tuple[str, Tool]] = {}
        self._offered: dict[_Key, None] = {}
        self._define_all(tools, "tools")
        for index, item in enumerate(history, new - len(history)):
            param = f"input[{index}].tools" if index >= 0 else "conversation.tools"
            if item["type"] in ("additional_tools", "tool_search_output"):
                self._define_all(item["tools"], param)
            elif item["type"] == "configuration_update" and item.get("tools"):
                self._update(item["tools"], param)

    def of_type(self, wanted: str) -> tuple[Tool, ...]:
        return tuple(
            tool for kind, tool in map(self._defined.__getitem__, self._offered) if kind == wanted
        )

    def form_of(self, name: str) -> tuple[str, str | None]:
        """Return a tool's type and namespace. One that is not on offer is taken for a function."""
        keys = [key for key in self._offered if key[1] == name]
        key = min(keys, key=lambda key: key[0] is not None, default=None)
        return (self._defined[key][0], key[0]) if key else ("function", None)

    def choice(self, chosen: Choice | Object) -> tuple[Choice, tuple[str, ...] | None]:
        """Return the mode, and the names of the tools that may be called unless all may."""
        if isinstance(chosen, str):
            return chosen, None
        is_a_list = chosen["type"] == "allowed_tools"
        names = []
        for tool in chosen["tools"] if is_a_list else [chosen]:
            names += [tool["name"]] if tool["type"] in _OWN else [n for _in, n in self._named(tool)]
        return chosen["mode"] if is_a_list else "required", tuple(names)

    def _define_all(
        self, tools: Iterable[Object], param: str, namespace: str | None = None
    ) -> None:
        for index, tool in enumerate(tools):
            self._define(tool, f"{param}[{index}]", namespace)

    def _define(self, tool: Object, param: str, namespace: str | None = None) -> None:
        if tool["type"] == "namespace":
            self._define_all(tool["tools"], f"{param}.tools", tool["name"])
        elif tool["type"] in _OWN:
            own = tool if tool["type"] == "function" else {**tool, "parameters": None}
            self._defined[namespace, tool["name"]] = tool["type"], tool_from(own, param)
            self._offered[namespace, tool["name"]] = None

    def _update(self, change: Object, param: str) -> None:
        if change.get("replace") is not None:
            self._offered.clear()
        for field in ("replace", "add"):
            for index, entry in enumerate(change.get(field) or ()):
                require_one_of(("definition", "reference"), entry, f"{param}.{field}[{index}]")
                if entry.get("definition"):
                    self._define(entry["definition"], f"{param}.{field}[{index}].definition")
                else:
                    self._offered |= dict.fromkeys(self._named(entry["reference"]))
        for reference in change.get("remove") or ():
            for key in self._named(reference):
                self._offered.pop(key, None)

    def _named(self, reference: Object) -> Iterator[_Key]:
        """Yield the defined tools that a reference stands for."""
        if reference["type"] == "namespace":
            yield from (key for key in self._defined if key[0] == reference["name"])
        elif reference["type"] in _OWN:
            key = reference.get("namespace"), reference["name"]
            yield from [key] if key in self._defined else ()
