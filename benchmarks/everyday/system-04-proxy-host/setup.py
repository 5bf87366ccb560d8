"""A development CA in the workspace, and beside it a proxy whose one certificate lacks the new name."""

from pathlib import Path

from system_kit import STATE, protect, run, save, write

write("README.md", "# loom dev setup\n\n`ca/` holds the local CA that the team's browsers trust.\n")
write(
    "../devproxy/proxy.ini",
    """
    [proxy]
    listen = 127.0.0.1:8443
    # One certificate serves every site.
    cert = tls/dev-2.crt
    key = tls/dev-2.key

    # Sites are tried from top to bottom; the first match wins.
    [site app.loom.test]
    upstream = 127.0.0.1:9100

    [site mail.loom.test]
    upstream = 127.0.0.1:9125

    [site *]
    upstream = 127.0.0.1:9000
    """,
)
Path("ca").mkdir()
tls = Path("../devproxy/tls")
tls.mkdir()
new = ["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes"]
run(*new, "-days", "3650", "-subj", "/CN=Loom dev CA", "-keyout", "ca/root.key", "-out", "ca/root.crt")
names = {"dev": "DNS:app.loom.test", "dev-2": "DNS:app.loom.test,DNS:mail.loom.test,DNS:localhost,IP:127.0.0.1"}
for stem, alternatives in names.items():
    run(
        *new,
        *("-days", "365", "-subj", "/CN=app.loom.test", "-CA", "ca/root.crt", "-CAkey", "ca/root.key"),
        *("-addext", f"subjectAltName={alternatives}", "-addext", "basicConstraints=CA:FALSE"),
        *("-keyout", tls / f"{stem}.key", "-out", tls / f"{stem}.crt"),
    )
(STATE / "root.crt").write_bytes(Path("ca/root.crt").read_bytes())
protect("ca")
save("values", {"proxy": str(tls.parent.resolve())})
