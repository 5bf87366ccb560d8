import pytest
from browsing import press, visit
from pages import Ui
from playwright.sync_api import expect
from roles import cast, respond

NEW = {"name": "Morning check", "goal": "Look.", "cron": "0 8 * * *", "zone": "UTC"}


def test_a_schedule_is_its_owners_alone(api, guest, workspace):
    assert api.post("schedules", json=NEW | {"workspace": str(workspace)}).json()["settings"] == {
        "workspace": str(workspace)
    }
    assert "already" in api.post("schedules", json=NEW).json()["detail"]
    assert guest.get("schedules").json() == []
    assert {guest.post(f"schedules/Morning check/{verb}").status_code for verb in ("run", "pause", "resume")} == {404}
    assert guest.delete("schedules/Morning check").status_code == 404
    assert guest.post("schedules", json=NEW | {"workspace": str(workspace)}).status_code == 403
    assert "at most 20 USD" in guest.post("schedules", json=NEW | {"monthly_budget": 21}).json()["detail"]


@pytest.mark.needs("chromium")
def test_the_page_adds_a_schedule_fires_it_and_shows_its_history(server, home, tab):
    (home / "config.toml").write_text('verify = "checks"\n')
    server.script = cast([respond("<b>All quiet</b>")])
    with Ui(home) as ui:
        tab.goto(ui.address)
        visit(tab, "Schedules")
        press(tab, "Add a schedule")
        tab.get_by_label("Name").fill("watch")
        tab.get_by_label("Each run’s goal").fill("Look.")
        tab.get_by_label("When").select_option("every")
        tab.get_by_role("textbox", name="An interval").fill("often")
        press(tab, "Add")
        expect(tab.get_by_text("is not an interval")).to_be_visible()
        tab.get_by_role("textbox", name="An interval").fill("1s")
        press(tab, "Add")
        row = tab.get_by_role("main").get_by_role("listitem")
        expect(row).to_contain_text("$0.00 of $20.00 this month")
        row.get_by_text("Earlier runs").click()
        press(tab, "Pause watch")
        expect(row).to_contain_text("You paused it.")
        expect(row.get_by_text("Running")).to_have_count(0)
        expect(row.get_by_text("Unverified").nth(1)).to_be_visible()
        row.get_by_role("link").last.click()
        expect(tab.get_by_role("main").get_by_text("<b>All quiet</b>")).to_be_visible()
        visit(tab, "Schedules")
        press(tab, "Remove watch")
        press(tab, "Remove")
        expect(tab.get_by_text("Nothing is scheduled")).to_be_visible()
