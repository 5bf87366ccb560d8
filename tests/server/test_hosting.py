import logging

from langgraph.checkpoint.memory import InMemorySaver
from small import SMALL, program, replies

from retinue import load_settings
from retinue.graph.state_machine import build
from retinue.server.hosting import Hosted
from retinue.server.team.services import STATELESS


async def test_the_log_holds_nothing_that_a_user_or_a_program_wrote(server, caplog):
    replies(server, program("print(4242)"), "4242 is it.")
    services = Hosted(load_settings(**SMALL))
    with caplog.at_level(logging.INFO, "retinue"):
        await build(services).ainvoke({"messages": ["Always answer in Tagalog. What is 42 times 101?"]})
    await services.close()
    await services.database.close()
    logged = [(record.message, record.retinue) for record in caplog.records if record.name == "retinue"]
    assert "end" in dict(logged)
    assert "4242" not in str(logged)
    assert "Tagalog" not in str(logged)


async def test_a_deleted_threads_workspace_is_set_aside(database, settings, home):
    services = Hosted(settings, database)
    workspace = (await services.settings_for("t", "local", {})).workspace
    (workspace / "report").write_text("only copy")
    await services.forget("t", "local")
    await services.close()
    assert not workspace.exists()
    assert [path.read_text() for path in home.glob("kept/*/workspaces/t/report")] == ["only copy"]


async def test_no_config_makes_studio_discard_a_lasting_thread(server, database, settings):
    services = Hosted(settings, database)
    config = {"configurable": {"thread_id": "t", STATELESS: True}}
    await build(services, InMemorySaver()).ainvoke({"messages": ["Hi"]}, config)
    await services.close()
    assert services.placed("t", "local").workspace.exists()
    assert await services.threads.find("t", "local")
