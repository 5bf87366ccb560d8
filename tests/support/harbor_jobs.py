"""All that the Terminal-Bench tests ask of Harbor, in one process of its own Python, since it is slow to import.

Standard input is JSON: `commands` for Harbor's command line, and `models` to map. The findings go to found.json.
"""

import json
import sys
from pathlib import Path

from harbor.agents.factory import AgentFactory
from harbor.cli.main import app
from harbor.utils.trajectory_validator import TrajectoryValidator
from harbor_models import extras, model_variables


def mapped(model):
    agent = AgentFactory.create_agent_from_import_path("harbor_agent:Retinue", logs_dir=Path(), model_name=model)
    try:
        return [*model_variables(agent.model_connection).values(), extras(agent.model_connection)]
    except ValueError as error:
        return str(error)


asked = json.load(sys.stdin)
for command in asked["commands"]:
    assert not app(command, standalone_mode=False)
valid = [TrajectoryValidator().validate(path) for path in Path().glob("jobs/*/*/agent/trajectory.json")]
Path("found.json").write_text(json.dumps({"valid": valid, "mapped": list(map(mapped, asked["models"]))}))
