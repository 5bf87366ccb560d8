"""A town's site, where the obvious page is out of date and the newest one is only a proposal."""

from sites import page, serve

MENU = {"/": "Inicio", "/aparcamiento": "Aparcamiento", "/noticias": "Noticias"}
NEWS = {
    "/noticias/propuesta": (
        "Propuesta sobre el aparcamiento",
        "6 de octubre de 2025",
        "La oposición propuso subir la tarjeta de residente a 85 €. El pleno rechazó la propuesta.",
    ),
    "/noticias/traslado": (
        "Movilidad cambia de sede",
        "2 de junio de 2025",
        "Desde hoy la Oficina de Movilidad atiende en la calle del Batán, 27. La sede anterior queda cerrada.",
    ),
    "/noticias/feria": ("Vuelve la feria del queso", "11 de abril de 2025", "Habrá cuarenta puestos en la plaza."),
    "/noticias/correccion": (
        "Corrección de errores de la ordenanza 12",
        "20 de enero de 2025",
        "En la tarifa del primer vehículo, donde dice 71,00 € debe decir 68,50 €. El resto no cambia.",
    ),
    "/noticias/ordenanza": (
        "Nueva ordenanza 12: tasas de estacionamiento",
        "16 de diciembre de 2024",
        "Desde el 1 de enero de 2025, y hasta que se modifique, la tarjeta de residente cuesta 71,00 € al año para "
        "el primer vehículo. El segundo paga esa tarifa más un 50 %. Los eléctricos están exentos.",
    ),
}
PARKING = (
    "<p>La tarjeta de residente cuesta 48 € al año por vehículo. Se pide en persona en la Oficina de Movilidad, "
    "plaza del Olmo, 1.</p><footer><small>Última actualización: 9 de marzo de 2021</small></footer>"
)

index = "".join(f'<li>{day}: <a href="{path}">{title}</a>' for path, (title, day, _) in NEWS.items())
pages = {path: page(title, f"<p>{day}</p><p>{body}</p>", MENU) for path, (title, day, body) in NEWS.items()}
pages["/"] = page("Ayuntamiento de Valdeluenga", "<p>Los cambios de tasas se publican en Noticias.</p>", MENU)
pages["/aparcamiento"] = page("Tarjeta de residente", PARKING, MENU)
pages["/noticias"] = page("Noticias", f"<ul>{index}</ul>", MENU)
serve("town", pages)
