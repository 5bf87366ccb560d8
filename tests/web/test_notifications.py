import json
import time

import pytest
from apprise.plugins.slack import NotifySlack
from apprise.plugins.telegram import NotifyTelegram
from roles import cast, respond
from scripted import call
from websites import Website

from retinue.checkpoints.outbox import Outbox
from retinue.config.loading import load_settings
from retinue.web import notifications
from retinue.web.notifications import RETRY_SECONDS, address_problems, attempt, tell

TEXT = '<!channel> <b>5 & 6</b> *ü* "$(id)" \\n'


@pytest.fixture
def site():
    with Website() as site:
        site.serve("/hook-secret", "ok")
        site.address = f"json://{site.host}/hook-secret"
        site.told = lambda: [json.loads(each.body) for each in site.requests]
        yield site


async def send(database, address, text=TEXT, **settings):
    settings = load_settings(notify_to=[address], **settings)
    return await tell(database, settings, "local", "k", thread="t", title="Two\r\nlines", body=text)


async def test_text_stays_text_for_each_service(database, site, monkeypatch):
    monkeypatch.setattr(NotifySlack, "webhook_url", f"{site.url}/slack")
    monkeypatch.setattr(NotifyTelegram, "notify_url", f"{site.url}/bot")
    site.serve("/slack/T1/B2/C3", "ok")
    site.serve("/bot123456789:abcdefg/sendMessage", {"ok": True})
    site.serve("/", {})
    for address in (site.address, f"ntfy://{site.host}/topic", "slack://T1/B2/C3", "tgram://123456789:abcdefg/42"):
        assert await send(database, address) == []
    hook, ntfy, slack, telegram = site.told()
    assert (hook["title"], hook["message"], ntfy["message"]) == ("Two lines", TEXT, TEXT)
    assert slack["attachments"][0]["text"].startswith("&lt;!channel&gt; &lt;b&gt;5 &amp; 6")
    assert "&lt;!channel&gt; &lt;b&gt;5 &amp; 6" in telegram["text"]


async def test_secrets_are_masked_and_a_message_is_sent_once(database, site, monkeypatch):
    monkeypatch.setenv("TOKEN", "tok-12345678")
    for _ in range(2):
        await send(database, site.address, f"tok-12345678 {site.address}", secrets=["TOKEN"])
    assert [each["message"] for each in site.told()] == ["[secret:TOKEN] [secret:notify_to]"]


async def test_a_failed_delivery_is_shown_and_tried_again(database, site):
    site.serve("/hook-secret", "Down", 503)
    (problem,) = await send(database, site.address)
    assert "503" in problem and "will try again" in problem and "hook-secret" not in problem
    outbox, settings, tried = Outbox(database), load_settings(notify_to=[site.address]), len(site.requests)
    assert tried == 2
    assert await outbox.due(time.time()) == []
    site.serve("/hook-secret", "ok")
    (late,) = await outbox.due(later := time.time() + 61)
    for _ in range(2):  # as two schedulers would
        await attempt(outbox, settings, late, later)
    assert len(site.requests) == tried + 1
    assert await outbox.undelivered("local", 0) == await outbox.due(later + 10**6) == []


async def test_a_message_is_given_up_in_the_end_and_still_shown(database, site):
    await send(database, "nonsense://my-secret")
    outbox, settings, attempts = Outbox(database), load_settings(notify_to=["nonsense://my-secret"]), 0
    while due := await outbox.due(10**11):
        await attempt(outbox, settings, due[0], time.time())
        attempts += 1
    assert attempts == len(RETRY_SECONDS)
    (left,) = await outbox.undelivered("local", 0)
    assert notifications.failure(left).endswith("the nonsense:// address in `notify_to`. It was given up.")


def test_without_the_extra_the_user_is_told_how_to_get_it(monkeypatch):
    monkeypatch.setattr(notifications, "find_spec", lambda _: None)
    assert "retinue[notify]" in address_problems(load_settings(notify_to=["ntfy://topic"]))[0]


@pytest.mark.parametrize(
    ("on", "check", "ends"),
    [("end", "true", ["Achieved"]), ("problem", "true", []), ("problem", "false", ["Failed"]), ("report", "false", [])],
)
async def test_notify_on_chooses_among_ends_and_a_report_is_always_sent(run, server, site, home, on, check, ends):
    server.script = cast([call("notify_user", text="Disk full."), respond()])
    await run("Look.", notify_to=[site.address], notify_on=on, checks=[check], max_rejections=0)
    assert [each["title"] for each in site.told()] == ["Retinue: Look.", *(f"{end}: Look." for end in ends)]
    assert not any(b"hook-secret" in path.read_bytes() for path in home.glob("*.db*"))


async def test_a_report_does_not_seem_sent_with_no_address_or_past_the_limit(run, server, site):
    server.script = cast([call("notify_user", text="Hello."), respond()])
    await run("Look.")
    assert "nothing was sent" in server.requests[-1].last
    server.script = cast([*(call("notify_user", text=f"News {number}.") for number in range(11)), respond()])
    await run("Look.", thread="u", notify_to=[site.address])
    assert (len(site.requests), "may send 10" in server.requests[-1].last) == (10, True)
