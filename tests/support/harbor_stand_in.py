"""A stand-in for a task's container, for Harbor's own Python: bubblewrap, with a temporary folder as the root.

The system's programs are there, read-only. As in Docker, neither a command's end nor a time-out ends any process.
"""

import asyncio
import os
import shutil
import sys
import tempfile
from pathlib import Path

from harbor.environments.base import BaseEnvironment, ExecResult

SYSTEM = ["/usr", "/etc", "/bin", "/sbin", "/lib", "/lib64", sys.base_prefix]
FOR_DOWNLOADS = ("SSL_CERT_FILE", "SSL_CERT_DIR", "HTTPS_PROXY", "NO_PROXY", "UV_DEFAULT_INDEX")


class StandIn(BaseEnvironment):
    """All trials share `folder`/installed-agent, and borrow this machine's Python 3.12 and uv's cache, to save time."""

    def __init__(self, *args, folder, cache, **kwargs):
        super().__init__(*args, **kwargs)
        self.root, self.shared, self.cache = Path(folder, self.environment_name), Path(folder, "installed-agent"), cache

    @staticmethod
    def type():
        return "stand-in"

    def _validate_definition(self):
        pass

    async def start(self, force_build):
        for name in ("app", "root", "tmp", "logs/agent", "logs/verifier", "logs/artifacts"):
            (self.root / name).mkdir(parents=True)
        self.shared.mkdir(exist_ok=True)
        self._clock = asyncio.create_task(self._time_out_on_request())

    async def _time_out_on_request(self):
        """When the file /time-is-up appears, Harbor's clock jumps by an hour."""
        while not (self.root / "time-is-up").exists():
            await asyncio.sleep(0.05)
        loop = asyncio.get_running_loop()
        loop.time = lambda real=loop.time: real() + 3600

    async def stop(self, delete):
        """The folder stays, for the test to read."""
        self._clock.cancel()

    def outside(self, path):
        return (self.shared.parent if str(path).startswith("/installed-agent") else self.root) / str(path).lstrip("/")

    async def upload_file(self, source_path, target_path):
        shutil.copy(source_path, self.outside(target_path))

    async def upload_dir(self, source_dir, target_dir):
        shutil.copytree(source_dir, self.outside(target_dir), dirs_exist_ok=True)

    async def download_file(self, source_path, target_path):
        shutil.copy(self.outside(source_path), target_path)

    async def download_dir(self, source_dir, target_dir):
        shutil.copytree(self.outside(source_dir), target_dir, dirs_exist_ok=True)

    async def exec(self, command, cwd=None, env=None, timeout_sec=None, user=None):
        image = {"PATH": "/usr/bin:/bin", "HOME": "/root", "FROM_THE_IMAGE": "kept"}
        image |= {"UV_CACHE_DIR": self.cache, "UV_LINK_MODE": "symlink", "UV_PYTHON_DOWNLOADS": "never"}
        image |= {"UV_PYTHON_SEARCH_PATH": f"{sys.base_prefix}/bin"}
        image |= {name: os.environ[name] for name in FOR_DOWNLOADS if name in os.environ}
        walls = ["--bind", self.root, "/", "--dev", "/dev", "--bind", "/proc", "/proc"]
        walls += ["--chdir", cwd or self.task_env_config.workdir]
        walls += [part for path in SYSTEM for part in ("--ro-bind-try", path, path)]
        walls += ["--bind", self.shared, "/installed-agent", "--bind", self.cache, self.cache]
        walls += ["--unshare-user", "--uid", "0", "--gid", "0"] if os.geteuid() else []
        with tempfile.TemporaryFile() as output:
            process = await asyncio.create_subprocess_exec(
                *(shutil.which("bwrap"), *walls, "bash", "-c", command),
                env=image | (self._merge_env(env) or {}),
                stdin=asyncio.subprocess.DEVNULL,
                stdout=output,
                stderr=output,
            )
            status = await asyncio.wait_for(process.wait(), timeout_sec)
            output.seek(0)
            return ExecResult(stdout=output.read().decode(errors="replace"), return_code=status)
