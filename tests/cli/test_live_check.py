import base64
import io
import json
import re

import pytest
from canned_api import Canned, CannedApi, events
from PIL import Image
from sdk_types import problems_in

from retinue.checkpoints.ledger import Ledger
from retinue.cli.live_check import check_live
from retinue.config.loading import load_settings

COLOURS = {(255, 0, 0): "Red", (0, 160, 0): "Green", (0, 0, 255): "Blue", (255, 255, 0): "Yellow"}
SUBJECTS = ("tool call", "2nd turn", "image", "cache", "cost")


def provider(flaw):
    """It does what it is asked, but for its one flaw."""

    def complete(request):
        last = request.body["messages"][-1]
        if last["role"] == "tool":
            if flaw == "2nd turn":
                return Canned({"error": {"message": "Bad turn"}}, 400)
            delta = {"content": last["content"]}
        elif isinstance(last["content"], list):
            image = Image.open(io.BytesIO(base64.b64decode(last["content"][1]["image_url"]["url"].partition(",")[2])))
            delta = {"content": "Grey" if flaw == "image" else COLOURS[image.getpixel((0, 0))]}
        else:
            given = {} if flaw == "tool call" else json.loads(re.search("{.*}", last["content"])[0])
            function = {"name": "use_tool", "arguments": json.dumps({"name": "locker", "arguments": given})}
            delta = {"tool_calls": [{"index": 0, "function": function}]}
        cached = {"cached_tokens": 0 if flaw == "cache" else 4000}
        usage = {"prompt_tokens": 5000, "completion_tokens": 20, "prompt_tokens_details": cached}
        usage |= {"cost": 1} if flaw == "cost" else {}
        return events({"choices": [{"delta": delta, "finish_reason": "stop"}], "usage": usage})

    return CannedApi({"/completions": complete})


@pytest.mark.parametrize("flaw", [None, *SUBJECTS])
async def test_each_check_fails_alone(flaw):
    with provider(flaw) as api:
        said = []
        settings = load_settings(base_url=f"{api.url}/v1", model="gpt-4o")
        findings = await check_live(settings, lambda text: said.append((text, len(api.posts))))
    assert {each.subject: each.level for each in findings} == {s: "error" if s == flaw else "ok" for s in SUBJECTS}
    assert said[0][1] == 0 and re.search(r"3 real requests to gpt-4o.*about 0\.0\d USD", said[0][0])
    assert [problems_in(post) for post in api.posts] == [[], [], []]


async def test_the_budget_holds():
    with provider(None) as api:
        (finding,) = await check_live(load_settings(base_url=f"{api.url}/v1", model="gpt-4o", budget="0.01"), print)
    assert (finding.level, api.posts) == ("error", []) and "`budget` does not allow" in finding.text


async def test_the_command_fails_with_a_check_and_its_spend_is_recorded(cli, database, monkeypatch):
    with provider("cache") as api:
        monkeypatch.setenv("OPENAI_BASE_URL", f"{api.url}/v1")
        done = cli("doctor", "--live", "--model", "gpt-4o")
    assert done.returncode == 1 and "should cost" in done.stderr
    assert "FAIL  cache" in done.stdout and "0.0381 USD" in done.stdout
    assert (await Ledger(database, "local").breakdown("purpose"))["doctor"].model_calls == 3
