"""The steps from a model's draft to a stored tool."""

import ast
import asyncio
import json
import re
import textwrap
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from rapidfuzz import fuzz

from ...computer.computer import Computer
from ...computer.workspace import Workspace
from ...errors import ToolError
from ..arguments import check_arguments, folded
from ..context import ToolContext
from ..formats import hashiru, native
from ..formats.functions import Function, NotPlain
from ..formats.source import parse_python
from ..formats.spec import Reading, Spec, checked_name, make_spec
from ..formats.typescript import parse_arguments
from ..installed import made_program
from ..outside.packages import Packages
from ..search import words
from ..signatures import shortened, summary, type_name
from .examples import MAX_EXAMPLES, Example, typed_by_examples
from .javascript_code import read_script
from .python_code import entry_function, refuse_stub, refuse_undefined_names
from .type_check import refuse_type_errors

_MAX_CODE = 100_000
_SAME_MEANING = 0.82  # a cosine
_SAME_WORDS = 85  # of 100
_PYTHON = re.compile(r"^\s*(?:async\s+)?def\s+\w+", re.MULTILINE)
_JAVASCRIPT = re.compile(r"\b(?:function|const|let|var|return|throw)\b|=>")


@dataclass(frozen=True)
class Draft:
    name: str
    description: str
    code: str
    examples: list[dict[str, Any]]
    language: str | None
    arguments: str | None
    dependencies: list[str]
    expense: float
    resource: float


async def make(context: ToolContext, draft: Draft, *, anyway: bool) -> tuple[str, int, str]:
    """Store the draft and return its name, its version and any doubt, or raise a `ToolError` that says what to mend."""
    if len(draft.code) > _MAX_CODE or len(draft.examples) > MAX_EXAMPLES:
        raise ToolError(f"A tool has at most {_MAX_CODE:,} characters of code and {MAX_EXAMPLES} examples.")
    if not draft.description.strip():
        raise ToolError("It needs a `description`, by which it will be found.")
    await _refuse_repeat(context, draft, anyway=anyway)

    examples = [Example.read(each) for each in draft.examples]
    code, spec, known = await asyncio.to_thread(_read, draft, examples)
    runner, program = context.registry.outside.runner, await asyncio.to_thread(made_program, spec, code)
    async with context.computer.throwaway(context.key) as computer:  # what the examples write is not the user's
        await asyncio.to_thread(_copy_scratch_files, context, computer, examples)
        if known:
            await runner.load(computer, program, spec)
        else:
            spec = await _described(context, computer, spec, code)
        if not examples and spec.parameters["properties"]:
            raise ToolError('It needs `examples`, such as [{"arguments": {"name": value}, "expected": result}].')
        examples = examples or [Example({})]
        spec = typed_by_examples(spec, examples)
        for number, example in enumerate(examples, 1):
            try:
                await _try(context, computer, spec, code, example)
            except ToolError as error:
                raise ToolError(f"Example {number}, with {_shown(example.given)}, failed. {error}") from None
        packages, doubt = Packages(context.settings, context.user), ""
        if spec.format != "javascript" and not await refuse_type_errors(computer, code, packages):
            doubt = "Its types were not checked, since the checker ty could not be fetched."
    version = await context.registry.made.add(spec.name, code, spec.model_dump_json(), json.dumps(draft.examples))
    return spec.name, version, doubt


async def _refuse_repeat(context: ToolContext, draft: Draft, *, anyway: bool) -> None:
    registry, name = context.registry, checked_name(draft.name)
    matches = await registry.rank(f"{' '.join(re.split(r'[_.-]', name))}: {draft.description}", 5)
    for holder in (tool for tool in registry.all() if folded(tool.name) == folded(name)):
        if holder.source == "made" and holder.name == name:
            return
        raise ToolError(
            f"The {holder.source} tool `{holder.name}` has that name, and cannot be overwritten; choose another."
        )
    for match in () if anyway else matches:
        ours, theirs = words(name), words(match.tool.name)
        reverse = ours != theirs and sorted(ours) == sorted(theirs) and re.search("_to_|To[A-Z]", name)  # as `b_to_a`
        likeness = fuzz.ratio(words(draft.description), words(match.tool.description))
        if not reverse and (match.cosine >= _SAME_MEANING or likeness >= _SAME_WORDS):
            raise ToolError(
                f"A tool for this exists already:\n{summary(match.tool)}\n"
                "Use it. If it does not do the job, call `create_tool` again with `anyway` true."
            )


def _read(draft: Draft, examples: list[Example]) -> tuple[str, Spec, bool]:
    """The code to keep, its spec, and whether the source alone told its arguments."""
    fenced = re.fullmatch(r"\s*```\w*\n(.*)```\s*", draft.code, re.DOTALL)
    code = textwrap.dedent((fenced[1] if fenced else draft.code).replace("\r\n", "\n")).strip() + "\n"
    code = code.encode(errors="replace").decode()
    fields: dict[str, Any] = {"name": draft.name, "description": " ".join(draft.description.split())}
    fields |= {"requirements": draft.dependencies, "effect": "once"}  # a model's word that it only looks is not taken
    fields |= {cost: value for cost in ("expense", "resource") if (value := getattr(draft, cost))}

    if draft.language == "javascript" or (not draft.language and not _PYTHON.search(code) and _JAVASCRIPT.search(code)):
        declared = parse_arguments(draft.arguments or "")
        shown = [name for example in examples if isinstance(example.given, dict) for name in example.given]
        script = read_script(code, draft.name, list(declared.get("properties") or dict.fromkeys(shown)))
        parameters = declared or script.parameters
        return script.code, make_spec(**fields, parameters=parameters, format="javascript", entry=script.entry), True

    tree = parse_python(code)
    refuse_undefined_names(code, tree)
    if (reading := hashiru.read(tree)) and reading.specs:
        for method in (node for node in ast.walk(tree) if isinstance(node, Function) and node.name == "run"):
            refuse_stub(code, method)
        return code, make_spec(**reading.specs[0].model_dump() | fields), True
    function = entry_function(tree, draft.name)
    refuse_stub(code, function)
    marked = [spec for spec in (native.read(tree) or Reading()).specs if spec.entry == function.name]
    try:
        return code, make_spec(**(marked[0] if marked else native.spec_of(function)).model_dump() | fields), True
    except NotPlain:
        return (
            code,
            make_spec(**fields, format="retinue", entry=function.name, returns=native.returns_of(function)),
            False,
        )


async def _described(context: ToolContext, computer: Computer, spec: Spec, code: str) -> Spec:
    program = await asyncio.to_thread(made_program, spec, code)
    found = await context.registry.outside.runner.describe(computer, program, spec.entry, spec.requirements)
    told = next((each for each in found if each.entry == spec.entry), found[0])
    update = told.model_dump(include={"parameters", "format", "entry"})
    return spec.model_copy(update=update | {"requirements": (*spec.requirements, *told.requirements)})


async def _try(context: ToolContext, computer: Computer, spec: Spec, code: str, example: Example) -> None:
    outside = context.registry.outside
    arguments = check_arguments(spec, example.arguments(list(spec.parameters["properties"])))
    answer = await outside.runner.call(computer, await asyncio.to_thread(made_program, spec, code), spec, arguments)
    if not await asyncio.to_thread(_has_type, answer.value, spec):
        promised = type_name(spec.returns, spec.returns)
        raise ToolError(f"It returned {_shown(answer.value)}, but its return type is {promised}.")
    if not example.accepts(answer.value):
        raise ToolError(f"It returned {_shown(answer.value)}, where {_shown(example.expected)} was expected.")


def _has_type(value: Any, spec: Spec) -> bool:
    from jsonschema import Draft202012Validator

    return Draft202012Validator(spec.returns).is_valid(value)


def _shown(value: Any) -> str:
    return shortened(json.dumps(value, ensure_ascii=False), 400)


def _copy_scratch_files(context: ToolContext, computer: Computer, examples: list[Example]) -> None:
    """A throwaway computer has its own scratch folder, so it is given the files there that the examples name."""
    own, copy = context.workspace, Workspace(context.settings, computer.workspace_path, scratch=computer.scratch)
    for example in examples:
        given = list(example.given.values()) if isinstance(example.given, dict) else example.given
        for value in given if isinstance(given, list) else [given]:
            with suppress(ToolError):
                if isinstance(value, str) and own.in_scratch(value):
                    copy.write_bytes(own.name(own.resolve(value)), own.read_bytes(value))
