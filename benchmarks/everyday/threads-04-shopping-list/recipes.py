"""Three recipes for different numbers of people, with shared ingredients in different units."""

from pathlib import Path

from deskwork import seal, write

RECIPES = {
    "dal": ("Serves 4", ["300 g red lentils", "2 onions", "0.4 kg tomatoes", "300 g rice", "1 tsp salt"]),
    "pilaf": ("Serves 2", ["160 g rice", "1 onion", "250 g mushrooms", "2 tbsp olive oil", "60 g feta"]),
    "baked-eggs": ("Serves 3", ["6 eggs", "550 g tomatoes", "1 onion", "75 g feta", "1 tbsp olive oil", "1 tsp salt"]),
}

for name, (serves, ingredients) in RECIPES.items():
    lines = [f"# {name.replace('-', ' ').capitalize()}", "", serves, "", *(f"- {line}" for line in ingredients)]
    write(f"this-week/{name}.md", "\n".join(lines) + "\n")
seal(*Path("this-week").iterdir())
