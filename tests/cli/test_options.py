import click
from click.testing import CliRunner

from retinue.cli.options import settings_flags
from retinue.config.loading import load_settings


def test_set_takes_what_config_set_takes():
    seen = []
    command = click.command("run")(settings_flags(lambda settings: seen.append(load_settings(**settings))))
    given = [
        "models.mini.model=small-1",
        "models.gpt-4.1.price={input=1,output=2}",
        "secrets=A,B",
        "approvals.web.*=ask",
    ]
    CliRunner().invoke(command, [f"--set={each}" for each in given], catch_exceptions=False)
    (settings,) = seen
    assert (settings.models["mini"].model, settings.models["gpt-4.1"].price.output) == ("small-1", 2)
    assert (settings.secrets, settings.approvals) == (["A", "B"], {"web.*": "ask"})
