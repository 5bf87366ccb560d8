import pytest
from roles import respond
from scripted import in_turn


@pytest.fixture(scope="module")
def running():
    """The module's chat, by the number of tests that had failed when it was started."""
    chats = {}
    yield chats
    for chat in chats.values():
        chat.close()


@pytest.fixture
def chat(start_chat, running, request):
    """The module's chat, in a new thread. After a failure, which may leave it in any state, another is started."""
    failures = request.session.testsfailed
    if failures not in running:
        running[failures] = start_chat()
    running[failures].new_thread()
    return running[failures]


@pytest.fixture
def model(shared):
    shared.server.requests.clear()
    shared.server.script = in_turn(respond())
    return shared.server
