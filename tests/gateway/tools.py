"""Request fields for tools and response formats, in each SDK's protocol."""


def offer(sdk, **schemas):
    def tool(name, schema):
        return {
            "chat": {"type": "function", "function": {"name": name, "parameters": schema}},
            "messages": {"name": name, "input_schema": schema},
            "responses": {"type": "function", "name": name, "parameters": schema},
        }[sdk.name]

    return {"tools": [tool(name, schema) for name, schema in schemas.items()]}


def require_a_call(sdk):
    return {"tool_choice": {"type": "any"} if sdk.name == "messages" else "required"}


def require_schema(sdk, schema):
    kind, named = {"type": "json_schema"}, {"name": "answer", "schema": schema}
    return {
        "chat": {"response_format": kind | {"json_schema": named}},
        "messages": {"output_config": {"format": kind | {"schema": schema}}},
        "responses": {"text": {"format": kind | named}},
    }[sdk.name]
