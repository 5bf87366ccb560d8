"""A report that depends on the user's folder and environment, and a crontab line with a bare percent sign."""

import random
from pathlib import Path

from system_kit import protect, save, write

here = Path.cwd()
write(
    "informe.sh",
    """
    #!/bin/sh
    # Uso: ./informe.sh AAAA-MM-DD
    set -e
    sumar-tiendas "datos/${ORIGEN:-muestra}.csv" > "informes/ventas-$1.csv"
    """,
)
write(
    "herramientas/sumar-tiendas",
    """
    #!/bin/sh
    awk -F, 'NR > 1 { total[$1] += $2 } END { for (t in total) print t "," total[t] }' "$1" | sort
    """,
)
write(
    "entorno.bash",
    'export PATH="$(dirname "$(realpath "${BASH_SOURCE[0]}")")/herramientas:$PATH"\nexport ORIGEN=caja\n',
)
write("LEEME.md", "# Informe de ventas\n\nA mano:\n\n    source entorno.bash\n    ./informe.sh $(date +%F)\n")
other = f"0 4 * * 0 find '{here}/registro' -name '*.old' -mtime +30 -delete"
write("cron/tareas.cron", f"MAILTO=\"\"\n30 23 * * 1-6 '{here}/informe.sh' $(date +%F)\n{other}\n")
write("registro/cron.log", f"CRON[8812]: (ventas) CMD ('{here}/informe.sh' $(date +)\n")
rng = random.Random(8)
rows = [f"{rng.choice(['Bilbao', 'Lugo', 'Murcia'])},{rng.randint(5, 400)}\n" for _ in range(120)]
write("datos/caja.csv", "tienda,importe\n" + "".join(rows))
write("datos/muestra.csv", "tienda,importe\nEjemplo,1\n")
write("informes/ventas-2026-02-09.csv", "Bilbao,6120\nLugo,5874\nMurcia,7033\n")
protect("datos", "informes")
save("other", other)
