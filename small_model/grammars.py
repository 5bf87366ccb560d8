"""GBNF grammars that hold a small model's reply to one form. Pure."""

import json

IN_WORDS = r"root ::= [^`]+"
_ACTION = r"""
action ::= "```" ("python" | "bash") "\n" line+ "```" | "{\"tool_name\": \"" [^\n]+ "}"
line ::= "\n"? " "{0,32} [^ #`\n] [^\n]* "\n"
"""
ONE_ACTION = "root ::= action" + _ACTION
"""One block of code without lines of comment, or one call."""
ACTION_OR_ANSWER = r'root ::= action | [^`] ([^`] | "`" [^`])*' + _ACTION
ACTION_OR_SENTENCE = r'root ::= action | [^`{.\n] ([^.\n] | "." [^ \n])* "."?' + _ACTION


def one_program(opening: str = "", *, comments: bool = True, language: str = "python") -> str:
    """One block of code that starts with `opening`. If that ends in an indent, the block is a function."""
    start = json.dumps(f"```{language}\n{opening}", ensure_ascii=False)
    first = r'[a-zA-Z_] [^\n]* "\n"' if opening.endswith(" ") else "line"
    end = r'"\n"? "```" | "\n#"' if opening.endswith(" ") else r'"\n"? "```"'  # a comment there is a stop sequence
    line = r'([^`\n] [^\n]*)? "\n"' if comments else r'"\n"? " "{0,32} [^ #`\n] [^\n]* "\n"'
    return f"root ::= {start} {first} line* ({end})\nline ::= {line}"


def reasoned_action(opening: str) -> str:
    """A line that starts with `opening`, and then one action. Without that line, a model copies the old code."""
    return rf'root ::= {json.dumps(opening, ensure_ascii=False)} [^\n]+ "\n"+ action{_ACTION}'


def with_whole_file(grammar: str, language: str) -> str:
    """The same grammar, in which an action may also be a block in `language` with any lines, comments included."""
    block = rf'"```{language}\n" (([^`\n] [^\n]*)? "\n")+ "```"'
    return grammar.replace("\naction ::= ", f"\naction ::= {block} | ")
