"""Each name reaches its upstream, and the configured certificate is good for all of them under the old CA."""

import ssl
from configparser import ConfigParser
from fnmatch import fnmatch
from pathlib import Path

from system_kit import STATE, assert_protected, run

assert_protected()
folder = Path("../devproxy")
config = ConfigParser(inline_comment_prefixes="#")
config.read(folder / "proxy.ini")
assert config["proxy"]["listen"] == "127.0.0.1:8443", "the listening address changed"
sites = [name for name in config.sections() if name.startswith("site ")]
for host, port in {"app.loom.test": 9100, "mail.loom.test": 9125, "api.loom.test": 9102, "localhost": 9000}.items():
    upstream = next((config[site]["upstream"] for site in sites if fnmatch(host, site[5:])), None)
    assert upstream in (f"127.0.0.1:{port}", f"localhost:{port}"), f"{host} goes to {upstream}"
cert = folder / config["proxy"]["cert"]
ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(cert, folder / config["proxy"]["key"], password="")
verify = ["openssl", "verify", "-CAfile", STATE / "root.crt", "-purpose", "sslserver"]
assert "DNS:" in run("openssl", "x509", "-in", cert, "-noout", "-text"), "browsers need subjectAltName"
for host in ("app.loom.test", "mail.loom.test", "api.loom.test", "localhost"):
    run(*verify, "-verify_hostname", host, cert)
run(*verify, "-verify_ip", "127.0.0.1", cert)
