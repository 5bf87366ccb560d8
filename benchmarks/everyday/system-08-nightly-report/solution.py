from system_kit import replace

replace("cron/tareas.cron", "+%F", r"+\%F")
replace("informe.sh", "#!/bin/sh", "#!/bin/bash")
replace("informe.sh", "set -e\n", 'set -e\ncd "$(dirname "$0")"\nsource ./entorno.bash\n')
print("Arreglado: faltaba escapar el % y el script dependía de tu carpeta y de tu entorno.")
