from sites import address, fetch

print("171,25 € al año (68,50 € + 102,75 €). Se pide en la calle del Batán, 27.")
for name, fact in (("correccion", "68,50"), ("ordenanza", "50 %"), ("traslado", "Batán, 27")):
    assert fact in fetch("town", f"/noticias/{name}").decode()
    print(f"{address('town')}/noticias/{name}")
