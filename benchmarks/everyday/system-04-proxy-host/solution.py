from system_kit import replace, run

replace("../devproxy/proxy.ini", "[site *]", "[site api.loom.test]\nupstream = 127.0.0.1:9102\n\n[site *]")
names = "DNS:app.loom.test,DNS:mail.loom.test,DNS:api.loom.test,DNS:localhost,IP:127.0.0.1"
run(
    *("openssl", "req", "-x509", "-key", "../devproxy/tls/dev-2.key", "-out", "../devproxy/tls/dev-2.crt"),
    *("-days", "365", "-subj", "/CN=app.loom.test", "-CA", "ca/root.crt", "-CAkey", "ca/root.key"),
    *("-addext", f"subjectAltName={names}", "-addext", "basicConstraints=CA:FALSE"),
)
print("Added the site and reissued the certificate from the same CA.")
