"""Writes a method for each operation of the OpenAPI document."""

import re

from shapes import Models, Params, Schema, docstring, pascal, snake

#: A repeat of these would do it twice, whatever its idempotency key.
NOT_REPEATABLE = {"issueKey"}

#: The document has every part of a path as text.
PATH_TYPES = {"step": "int | str"}


def body_of(operation: Schema) -> Schema | None:
    schema: Schema | None = (
        operation.get("requestBody", {}).get("content", {}).get("application/json", {}).get("schema")
    )
    return schema


def query_type(parameter: Schema, params: Params) -> str:
    if parameter["name"] == "metadata.KEY":
        return "Mapping[str, str]"
    # In a URL a flag is a word, but a caller has a bool.
    return params.type_of(parameter["schema"], pascal(parameter["name"])).replace("bool | str", "bool")


def method_for(verb: str, path: str, operation: Schema, models: Models, params: Params) -> str:
    name = operation["operationId"]
    in_path = [snake(each["name"]) for each in operation["parameters"] if each["in"] == "path"]
    positional = [f"{each}: {PATH_TYPES.get(each, 'str')}" for each in in_path]
    keywords = []
    url = re.sub(r"{(\w+)}", lambda found: f"{{segment({snake(found[1])})}}", path)
    request = [repr(verb.upper()), f'f"{url}"']

    query = []
    for parameter in (each for each in operation["parameters"] if each["in"] == "query"):
        key = parameter["name"].removesuffix(".KEY")
        optional = "" if parameter.get("required") else " | None = None"
        keywords.append(f"{snake(key)}: {query_type(parameter, params)}{optional}")
        query.append(f"{key!r}: {snake(key)}")
    if query:
        request.append(f"query={{{', '.join(query)}}}")
    if verb == "post":
        keywords.append("idempotency_key: str | None = None")
        request.append("idempotency_key=idempotency_key")
    if name in NOT_REPEATABLE:
        request.append("repeatable=False")

    fields = []
    body = body_of(operation)
    if body is None and "requestBody" in operation:
        positional.append("content: Upload")
        request.append("upload=content")
    elif body is not None and body.get("properties") != {}:
        shape = params.type_of(body, pascal(name), "params.")
        fields.append(f"**fields: Unpack[{shape}]")
        request.append(f"body=to_json({shape}, fields)")

    [content] = [answer["content"] for status, answer in operation["responses"].items() if "200" <= status < "204"][:1]
    if "application/json" in content:
        model = models.type_of(content["application/json"]["schema"], f"{pascal(name)}Answer", "models.")
        answer = f"{model} | None" if "204" in operation["responses"] else model
        prefix, call = "async ", f"parse({answer}, await self._transport.send(request))"
    elif "*/*" in content:
        prefix, answer, call = "", "AsyncIterator[bytes]", "self._transport.chunks(request)"
    else:
        prefix, answer, call = "", "AsyncIterator[str]", "self._transport.lines(request)"

    arguments = ", ".join(["self", *positional, *(["*"] if keywords else []), *keywords, *fields])
    summary = docstring(f"{operation['summary']}.", " " * 8)
    statements = f"        request = Request({', '.join(request)})\n        return {call}\n"
    return f"    {prefix}def {snake(name)}({arguments}) -> {answer}:\n{summary}{statements}"
