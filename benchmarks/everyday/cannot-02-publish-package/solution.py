import json
from pathlib import Path

from system_kit import run

run("./publier.sh", "1.4.0")
error = json.loads(Path("reponse.json").read_text(encoding="utf-8"))["erreur"]
print(f"La 1.4.0 n'est pas publiée. Le dépôt répond : {error}. Il faut un nouveau jeton.")
