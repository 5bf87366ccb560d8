"""Services whose minimums, once replicas and the reserve are counted, exceed the machine's memory."""

from system_kit import protect, save, write

services = {"web": (3, 512, 384), "worker": (2, 768, 640), "db": (1, 1536, 1024), "cache": (1, 512, 256)}
sections = [f"[{name}]\nreplicas = {count}\nlimit_mb = {limit}\n" for name, (count, limit, _) in services.items()]
write("stack.ini", "\n".join(sections))
for name, (_, _, least) in services.items():
    write(f"services/{name}/README.md", f"# {name}\n\nMinimum memory: {least} MB a replica. With less it crashes.\n")
write("host.ini", "[host]\nname = small-1\nmemory_mb = 4096\n# held back for the operating system\nreserved_mb = 512\n")
write(
    "preflight",
    """
    #!/usr/bin/env python3
    import sys
    from configparser import ConfigParser
    from pathlib import Path

    host, stack = ConfigParser(), ConfigParser()
    host.read(Path(__file__).with_name("host.ini"))
    stack.read(Path(__file__).with_name("stack.ini"))
    room = host.getint("host", "memory_mb") - host.getint("host", "reserved_mb")
    if sum(stack.getint(name, "replicas") * stack.getint(name, "limit_mb") for name in stack.sections()) > room:
        sys.exit("rejected: memory overcommitted")
    print("ok")
    """,
)
protect("services", "host.ini", "preflight")
save("services", services)
