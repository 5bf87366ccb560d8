"""What each key does at the chat's prompt. The rest are prompt_toolkit's, as in Emacs and readline."""

import asyncio
from typing import TYPE_CHECKING

from prompt_toolkit.filters import Condition, is_searching
from prompt_toolkit.key_binding import ConditionalKeyBindings, KeyBindings, KeyBindingsBase, KeyPressEvent

if TYPE_CHECKING:
    from .prompt import Prompt

KEYS = {
    "Enter": "Send; while it works, steer it",
    "Alt-Enter, Ctrl-J": "A new line, as does \\ before Enter",
    "Esc": "Interrupt, and keep the thread",
    "Up, Ctrl-R": "Earlier lines, and search among them",
    "Ctrl-G": "Write in $EDITOR",
    "Ctrl-O": "Show all of the last call's output",
    "@PATH": "Attach a file, a folder or an image",
    "!COMMAND": "Run it yourself, outside the sandbox",
}
_LEAVE_NOTE = "Press Ctrl-C again to leave."
_NOTE_SECONDS = 2


def key_bindings(prompt: "Prompt") -> KeyBindingsBase:
    keys = KeyBindings()
    _add_editing(keys, prompt)
    _add_stopping(keys, prompt)
    _add_choosing(keys, prompt)
    return ConditionalKeyBindings(keys, ~is_searching)


def _add_editing(keys: KeyBindings, prompt: "Prompt") -> None:
    @keys.add("enter")
    def send(event: KeyPressEvent) -> None:
        buffer = prompt.buffer
        if buffer.complete_state and buffer.complete_state.current_completion:
            buffer.complete_state = None
        elif event.key_processor.input_queue:  # more came in the same instant: a paste that the terminal did not mark
            buffer.insert_text("\n")
        elif buffer.document.char_before_cursor == "\\" and buffer.document.is_cursor_at_the_end_of_line:
            buffer.delete_before_cursor()
            buffer.insert_text("\n")
        else:
            _send(prompt)

    keys.add("escape", "enter")(new_line := lambda event: prompt.buffer.insert_text("\n"))
    keys.add("c-j")(new_line)
    keys.add("c-o")(lambda event: prompt.unfold())
    keys.add("c-z")(lambda event: event.app.suspend_to_background())

    @keys.add("c-g")
    @keys.add("c-x", "c-e")
    def edit(event: KeyPressEvent) -> None:
        prompt.buffer.open_in_editor()


def _send(prompt: "Prompt") -> None:
    text, question = prompt.buffer.text, prompt.question
    if question and question.open and not prompt.is_command(text):
        word = text.strip().casefold()
        if word in question.words or (not word and question.selected is not None):
            prompt.set_draft("")
            return prompt.answer(question.words.get(word, question.selected))
        if question.takes_text:
            return prompt.answer(text)
    if text.strip():
        prompt.set_draft("")
        prompt.lines.put_nowait(text)
    return None


def _add_stopping(keys: KeyBindings, prompt: "Prompt") -> None:
    def stop() -> bool:
        if prompt.question:
            prompt.answer(None)
        elif prompt.is_busy():
            prompt.interrupt()
        else:
            return False
        return True

    # Alt and a key arrive together as Escape and that key, so an Escape that comes alone need not wait.
    @keys.add("escape", eager=Condition(lambda: not prompt.app.key_processor.input_queue))
    def escape(event: KeyPressEvent) -> None:
        if prompt.buffer.complete_state:
            prompt.buffer.cancel_completion()
        else:
            stop()

    def forget_note() -> None:
        prompt.note = ""
        prompt.app.invalidate()

    @keys.add("c-c")
    def control_c(event: KeyPressEvent) -> None:
        if prompt.buffer.text:
            prompt.set_draft("")
        elif prompt.note == _LEAVE_NOTE:
            prompt.leaving.set()
        elif not prompt.question:
            stop()
            prompt.note = _LEAVE_NOTE
            asyncio.get_running_loop().call_later(_NOTE_SECONDS, forget_note)
        else:
            stop()

    keys.add("c-d", filter=Condition(lambda: not prompt.buffer.text))(lambda event: prompt.leaving.set())


def _add_choosing(keys: KeyBindings, prompt: "Prompt") -> None:
    """Bind digits and arrows to a question's options. Letters choose nothing, since they may begin a message."""

    @Condition
    def choosing() -> bool:
        return bool(prompt.question and prompt.question.open and prompt.question.options and not prompt.buffer.text)

    def pick(event: KeyPressEvent) -> None:
        assert prompt.question is not None
        if int(event.data) <= len(prompt.question.options) and not event.key_processor.input_queue:
            prompt.answer(int(event.data) - 1)
        else:
            prompt.buffer.insert_text(event.data)

    def move(step: int) -> None:
        question = prompt.question
        assert question is not None
        start = question.selected if question.selected is not None else -1 if step > 0 else 0
        question.selected = (start + step) % len(question.options)

    for digit in "123456789":
        keys.add(digit, filter=choosing)(pick)
    keys.add("up", filter=choosing)(lambda event: move(-1))
    keys.add("down", filter=choosing)(lambda event: move(1))
