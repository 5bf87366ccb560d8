"""Records what changes in a thread's workspace and granted folders, and who changed it.

A run takes a baseline when it starts, and looks again around each call that may write. It is closed when it pauses or
ends, unless a command is still running: then it stays open until the next run or an undo. What changes while no run is
open is the user's, and is not recorded.
"""

import asyncio
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace

from ..checkpoints.database import Database
from ..checkpoints.snapshots import Look, Snapshots, TrackedRun, digest_of
from ..computer import no_follow
from ..computer.folders import Folders
from ..computer.host.activity import read_spans
from ..computer.workspace import Workspace, printable
from ..settings import LOCAL_USER, Settings
from .authors import Timeline, doubts
from .capture import Capture
from .check_files import named_paths
from .manifests import FileState, Manifest, Transition, compare, dump_steps, load_steps, same
from .orders import taken_back
from .survey import Limits, granted_folders

_QUICK_BYTES = 1_000_000  # of the thread's own passing versions, between two calls

OnLoss = Callable[[str, list[str]], Awaitable[None]]
"""Is given a goal's id, and the files that it has just changed or deleted and of which there is no copy."""


@dataclass
class _LastLook:
    """It answers again for as long as nothing changes."""

    run: int
    capture: Capture
    whole: bool
    unchanged_at: float


class Recorder:
    """With `on_loss`, this is a runner's: it logs when it is at work, and so can tell the user's changes apart."""

    def __init__(
        self,
        database: Database,
        settings: Settings,
        thread: str,
        limits: Limits | None = None,
        *,
        user: str = LOCAL_USER,
        on_loss: OnLoss | None = None,
    ) -> None:
        self.settings, self.thread, self.user, self._limits = settings, thread, user, limits or Limits()
        self.store, self.folder = Snapshots(database), printable(str(settings.workspace))
        self._activity, self._on_loss = Folders.of(settings, thread, user).host / "activity", on_loss
        self._begun: TrackedRun | None = None
        self._open: TrackedRun | None = None
        """This runner's own run, from its baseline until it is closed."""
        self._loaded: tuple[str, Manifest] | None = None
        self._last: _LastLook | None = None
        self._looking = asyncio.Lock()
        self._created = time.time()  # later events are this runner's, and say nothing of one that was killed

    async def begin(self, goal_id: str) -> None:
        """Call whenever work on a goal starts or goes on, and before anything acts."""
        if self._begun and self._begun.goal == goal_id and await self._open_run():
            return
        previous, closed_at = await self._open_run(), time.time()
        await self.close()
        async with self._looking:
            self._begun = run = await self.store.open(self.thread, goal_id, self.folder)
            last = await self.store.latest(self.folder)
            known, known_at = ((await self.baseline(last)).entries, last.started) if last else ({}, 0)
            pinned = await asyncio.to_thread(named_paths, self.settings.checks, self.settings.workspace)
            granted = await asyncio.to_thread(granted_folders, self.settings)
            plan = Manifest(pinned=sorted(pinned), granted=granted, timed=self._on_loss is not None)
            capture = await self._fill(Capture(Workspace(self.settings), self._limits, plan, known, known_at))
            if previous:
                await self._bridge(previous.number, closed_at, capture.manifest)
            await self._set_baseline(run, capture.manifest)
            self._last = _LastLook(run.number, capture, True, capture.taken)

    async def widen(self, settings: Settings) -> None:
        """Call when a folder is granted in mid-run, before anything can write to it."""
        async with self._looking:
            self.settings = settings
            if not (run := await self._open_run()):
                return
            old = await self.baseline(run)
            granted = await asyncio.to_thread(granted_folders, settings)
            if not (fresh := [folder for folder in granted if folder not in old.granted]):
                return
            capture = Capture(Workspace(settings), self._limits, Manifest(granted=fresh), {}, 0)
            new = (await self._fill(capture, workspace_too=False)).manifest
            covered = tuple(f"{folder}/" for folder in old.granted)
            entries = {path: entry for path, entry in new.entries.items() if not f"{path}/".startswith(covered)}
            untracked = {path for path in new.untracked if not f"{path}/".startswith(covered)}
            lists = {"granted": old.granted + fresh, "skipped": old.skipped + new.skipped}
            wider = replace(old, entries=old.entries | entries, untracked=old.untracked | untracked, **lists)
            await self._set_baseline(run, wider)
            self._last = None

    async def mark(self, goal_id: str | None = None) -> None:
        """Call when the run pauses or ends: records the files as the thread leaves them."""
        if (run := await self._open_run()) and goal_id in (None, run.goal):
            if (await self._timeline(time.time())).busy:
                await self._steps_so_far(run)
            else:
                await self.close()

    async def close(self) -> None:
        """Close the open run, if there is one. Only for whoever holds the thread."""
        if run := await self._open_run():
            killed = not (self._is_mine(run) or (await self.baseline(run)).timed)
            last_alive = await self.store.last_sign_of_life(run, self._created) if killed else None
            await self.store.close(run, dump_steps(await self._steps_so_far(run, last_alive)))
        self._open = None

    async def glance(self) -> None:
        """Record what has changed, with copies of the user's files and only a few of the thread's."""
        asked = time.time()
        async with self._looking:
            if self._last and self._last.unchanged_at > asked:  # parallel calls share one look
                return
            if self._open:
                await self._look(self._open, whole=False)

    async def runs(self, goal_id: str | None = None) -> list[TrackedRun]:
        return [run for run in await self.store.runs(self.thread, goal_id) if run.workspace == self.folder]

    async def recorded(
        self, goal_id: str | None = None, *, undone_too: bool = False, git_folders_too: bool = False
    ) -> list[Transition]:
        """Every step that has not been undone, by any author, oldest first."""
        undone, steps = taken_back(await self.store.undos(self.thread, self.folder)), []
        for run in await self.runs(goal_id):
            if run.steps:
                own = load_steps(await self.store.get(self.folder, run.steps))
            else:
                own = await self._steps_so_far(run) if run.baseline else []
            numbered = (((run.number, place), step) for place, step in enumerate(own))
            steps += [step._replace(ids=(id,)) for id, step in numbered if undone_too or id not in undone]
        return [step for step in steps if git_folders_too or not step.of_git_folder]

    async def baseline(self, run: TrackedRun) -> Manifest:
        if (loaded := self._loaded) is None or loaded[0] != run.baseline:
            data = await self.store.get(self.folder, digest := run.baseline or "")
            self._loaded = loaded = digest, await asyncio.to_thread(Manifest.load, data)
        return loaded[1]

    async def _open_run(self) -> TrackedRun | None:
        own = [run for run in await self.store.open_runs(self.folder) if run.thread == self.thread and run.baseline]
        return min(own, key=lambda run: run.number, default=None)

    def _is_mine(self, run: TrackedRun) -> bool:
        return self._begun is not None and self._begun.number == run.number

    async def _set_baseline(self, run: TrackedRun, manifest: Manifest) -> None:
        self._loaded = await self.store.set_baseline(run, await asyncio.to_thread(manifest.dump)), manifest
        self._open = replace(run, baseline=self._loaded[0]) if self._is_mine(run) else None

    async def _bridge(self, number: int, closed_at: float, start: Manifest) -> None:
        """Give the run that was just closed what its commands wrote while the next one took its baseline."""
        if not (timeline := await self._timeline(closed_at)).acted:
            return
        [run] = [run for run in await self.runs() if run.number == number]
        old, steps = await self.baseline(run), load_steps(await self.store.get(self.folder, run.steps or ""))
        left = old.entries | {step.path: step.after for step in steps}
        late = [
            Transition(path, left.get(path), entry)
            for path, entry in start.entries.items()
            if timeline.author_of(entry) == "thread" and not same(left.get(path), entry) and old.follows(path)
        ]
        await self.store.close(run, dump_steps(steps + late))

    async def _timeline(self, since: float) -> Timeline:
        return Timeline(await asyncio.to_thread(read_spans, self._activity, since - 2), since)

    async def _steps_so_far(self, run: TrackedRun, last_alive: float | None = None) -> list[Transition]:
        async with self._looking:
            run = await self._open_run() or run  # its baseline may have been widened meanwhile
            if (steps := await self._look(run, whole=True, last_alive=last_alive)) is not None:
                return steps
            return (await asyncio.to_thread(_replay, await self.baseline(run), await self.store.looks(run)))[0]

    async def _look(self, run: TrackedRun, *, whole: bool, last_alive: float | None = None) -> list[Transition] | None:
        """The run's steps, or nothing if they are as last stored. Only the run's own runner stores what it sees."""
        last, now = self._last if self._last and self._last.run == run.number else None, time.time()
        changed = None
        if last and (last.whole or not whole) and not (changed := await asyncio.to_thread(last.capture.changed_since)):
            last.unchanged_at = now
            return None
        baseline, looks = await self.baseline(run), await self.store.looks(run)
        steps, known = await asyncio.to_thread(_replay, baseline, looks)
        since = last.unchanged_at if last else max([run.started, *(look.time for look in looks if not look.upload)])
        timeline = await self._timeline(since)

        def wanted(path: str, entry: FileState) -> bool:
            is_users = baseline.timed and timeline.author_of(entry) != "thread" and not entry.ignored
            return (whole and path in baseline.entries) or (is_users and entry.touched > (since - 2) * 1e9)

        limits = self._limits if whole else replace(self._limits, total_bytes=_QUICK_BYTES, ignored_bytes=_QUICK_BYTES)
        same_walls = last and not whole and last.capture.workspace.settings is self.settings  # slow to work out
        workspace = last.capture.workspace if last and same_walls else Workspace(self.settings)
        capture = Capture(workspace, limits, baseline, known, since, wanted)
        if last and changed and not whole:
            capture.build_on(last.capture, changed, now)
        await self._fill(capture)
        fresh = await asyncio.to_thread(compare, known, capture.manifest.entries)
        if baseline.timed:
            fresh = await asyncio.to_thread((await self._timeline(since)).attribute, self.settings.workspace, fresh)
        doubt = doubts(baseline, capture.manifest, run.started, last_alive)
        # A step that only gains a copy belongs with the step before it, whoever's that is.
        fresh = [step._replace(author="thread") if same(*step[1:3]) else step for step in fresh]
        fresh = [step._replace(doubt=doubt(step)) for step in fresh]
        if self._is_mine(run):
            if fresh or whole:
                await self.store.add_look(run, Look(capture.taken, False, dump_steps(fresh).decode()))
            self._last = _LastLook(run.number, capture, whole, capture.taken)
            await self._report_losses(run, steps, fresh)
        return steps + fresh

    async def _report_losses(self, run: TrackedRun, earlier: list[Transition], fresh: list[Transition]) -> None:
        own = {step.path: step.author == "thread" for step in earlier if not same(step.before, step.after)}
        files = (step for step in fresh if step.author == "thread" and not step.of_git_folder)
        lost = [step.path for step in files if step.lost and not own.get(step.path)]
        if lost and self._on_loss:
            await self._on_loss(run.goal, list(map(printable, lost)))

    async def _fill(self, capture: Capture, *, workspace_too: bool = True) -> Capture:
        batches = capture.batches(workspace_too=workspace_too)
        while batch := await asyncio.to_thread(next, batches, None):
            await self.store.put(self.folder, batch)
        return capture


async def record_upload(database: Database, settings: Settings, path: str, data: bytes) -> None:
    """Call once the user's file is stored at `path`, so that no run in that workspace takes it for its own."""
    store, folder = Snapshots(database), printable(str(settings.workspace))
    if not (runs := await store.open_runs(folder)):
        return
    if not (status := await asyncio.to_thread(no_follow.status, settings.workspace, path)):
        return
    entry, secrets = FileState.of(status), Workspace(settings).secrets
    if entry.size == len(data) <= Limits().file_bytes and not any(secret in data for secret in secrets):
        entry = entry._replace(digest=digest_of(data))
        await store.put(folder, {entry.digest: data})
    steps = dump_steps([Transition(path, None, entry, author="user")]).decode()
    for run in runs:
        await store.add_look(run, Look(time.time(), True, steps))


def _replay(baseline: Manifest, looks: list[Look]) -> tuple[list[Transition], dict[str, FileState]]:
    """The steps of an open run, and the state that they lead to."""
    steps: list[Transition] = []
    entries = dict(baseline.entries)
    for look in looks:
        for step in load_steps(look.steps):
            before = entries.get(step.path)
            if look.upload and step.after:
                if not baseline.follows(step.path):
                    continue
                if before and before[:4] == step.after[:4]:  # a look saw it before the upload was recorded
                    seen = step.path, before[:4]
                    steps = [
                        s._replace(author="user") if s.after and (s.path, s.after[:4]) == seen else s for s in steps
                    ]
                    continue
            steps.append(step._replace(before=before))
            if step.after:
                entries[step.path] = step.after
            else:
                entries.pop(step.path, None)
    return steps, entries
