import threading

from roles import cast, delegate, respond
from scripted import together

from retinue.threads.meter import Meter


async def test_money_held_for_a_siblings_call_is_not_shown_as_spent(run, server):
    meter, shown, held = Meter(), [], []
    asked, replied = threading.Event(), threading.Event()

    def hear(event):
        meter(event)
        shown.append(meter.spent)
        if (event.kind, event.agent) == ("reply", "root/quick"):
            held.append(event.data["usage"]["cost_usd"])
            replied.set()

    def slow(_):
        asked.set()
        return replied.wait(90) and respond()

    root = [together(delegate("alpha", name="quick"), delegate("beta", name="slow")), respond()]
    server.script = cast(root, alpha=lambda _: asked.wait(90) and respond(), beta=slow)
    result = await run("Job", price={"input": 1, "output": 10}, on_event=hear)
    assert max(shown) == shown[-1] == float(result.usage.cost_usd) < held[0]
