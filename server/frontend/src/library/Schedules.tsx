import { CalendarClock, Pause, Play, Plus, Trash2, Zap } from "lucide-preact";
import { useEffect, useState } from "preact/hooks";
import { post, remove } from "../api/client";
import type { Status } from "../api/types";
import { dollars } from "../format";
import { useAction } from "../hooks/useAction";
import { useGet } from "../hooks/useLoad";
import { Dialog } from "../parts/Dialog";
import { Fold } from "../parts/Fold";
import { Field, type Fields } from "../parts/forms";
import { IconButton } from "../parts/IconButton";
import { Page } from "../parts/Page";
import { StatusMark } from "../parts/StatusMark";
import { Empty, Loaded, Problem } from "../parts/states";
import { href } from "../shell/route";
import { announceChange, useSession } from "../shell/session";

interface Firing {
  thread_id: string;
  started: string;
  status: Status | "skipped";
  answer: string;
  reason: string;
  note: string;
  cost_usd: number;
  undelivered: string[];
}

interface Schedule {
  name: string;
  goal: string;
  when: string;
  next: string[];
  paused: boolean;
  reason: string;
  monthly_budget: number;
  spent_this_month: number;
  firings: Firing[];
}

const REFRESH_MS = 3000;
const TIMES = {
  cron: { name: "A cron line", example: "0 8 * * 1-5" },
  every: { name: "An interval", example: "30m" },
  at: { name: "One time", example: "2030-01-31 09:00" },
};
const moment = new Intl.DateTimeFormat("en", { dateStyle: "medium", timeStyle: "short" });
const address = (schedule: Schedule) => `schedules/${encodeURIComponent(schedule.name)}`;

export function Schedules() {
  const schedules = useGet<Schedule[]>("schedules");
  const [adding, setAdding] = useState(false);
  useEffect(() => {
    const timer = setInterval(schedules.reload, REFRESH_MS);
    return () => clearInterval(timer);
  }, []);

  return (
    <Page
      title="Schedules"
      about="Goals that run at set times. Each run is a thread with its own verdict and budget."
      actions={
        <button type="button" class="primary" onClick={() => setAdding(true)}>
          <Plus /> Add a schedule
        </button>
      }
    >
      <Loaded from={schedules}>
        {(found) =>
          found.length ? (
            <ul class="list">
              {found.map((each) => (
                <ScheduleRow key={each.name} schedule={each} reload={schedules.reload} />
              ))}
            </ul>
          ) : (
            <Empty icon={CalendarClock} title="Nothing is scheduled">
              Add a schedule here, or ask for one in a goal: “Every morning, check the dashboard.”
            </Empty>
          )
        }
      </Loaded>
      {adding && <NewSchedule onAdded={schedules.reload} onClose={() => setAdding(false)} />}
    </Page>
  );
}

function ScheduleRow({ schedule, reload }: { schedule: Schedule; reload(): void }) {
  const action = useAction();
  const [removing, setRemoving] = useState(false);
  const act = (verb: string) =>
    action.run(() =>
      post(`${address(schedule)}/${verb}`)
        .then(reload)
        .then(announceChange),
    );
  const { name, paused, firings } = schedule;

  return (
    <li>
      <div class="row top">
        <div class="grow">
          <strong>{name}</strong> {paused && <span class="tag">paused</span>}
          <p class="prose">{schedule.goal}</p>
          <p class="small muted">
            {schedule.when} · {dollars(schedule.spent_this_month)} of {dollars(schedule.monthly_budget)} this month
          </p>
          <p class="small muted">
            {paused ? schedule.reason : schedule.next[0] ? `Next: ${schedule.next[0]}` : "No more runs"}
          </p>
        </div>
        <IconButton icon={Zap} label={`Run ${name} now`} disabled={action.busy} onClick={() => act("run")} />
        <IconButton
          icon={paused ? Play : Pause}
          label={`${paused ? "Resume" : "Pause"} ${name}`}
          onClick={() => act(paused ? "resume" : "pause")}
        />
        <IconButton icon={Trash2} label={`Remove ${name}`} onClick={() => setRemoving(true)} />
      </div>
      <Problem>{action.error}</Problem>
      {firings[0] && <FiringRow firing={firings[0]} />}
      {firings.length > 1 && (
        <Fold summary="Earlier runs">
          {() => firings.slice(1).map((each) => <FiringRow key={each.thread_id} firing={each} />)}
        </Fold>
      )}
      {removing && (
        <Dialog
          title={`Remove ${name}?`}
          verb="Remove"
          danger
          onSend={() => remove(address(schedule)).then(reload)}
          onClose={() => setRemoving(false)}
        >
          <p>It fires no more, and its history is removed. Its threads stay.</p>
        </Dialog>
      )}
    </li>
  );
}

function FiringRow({ firing }: { firing: Firing }) {
  const { status } = firing;
  const when = moment.format(new Date(firing.started));
  const said = status === "achieved" || status === "answered" ? firing.answer : firing.reason || firing.answer;
  return (
    <div class="firing small">
      <div class="row">
        {status === "skipped" ? <span class="tag">Skipped</span> : <StatusMark status={status} />}
        <span class="grow">{status === "skipped" ? when : <a href={href("threads", firing.thread_id)}>{when}</a>}</span>
        <span class="muted">{dollars(firing.cost_usd)}</span>
      </div>
      {[...new Set([firing.note, said])].filter(Boolean).map((text) => (
        <p key={text} class="muted">
          {text}
        </p>
      ))}
      <Problem>{firing.undelivered.join(" ")}</Problem>
    </div>
  );
}

function NewSchedule({ onAdded, onClose }: { onAdded(): void; onClose(): void }) {
  const { abilities, defaults } = useSession();
  const [kind, setKind] = useState<keyof typeof TIMES>("cron");
  const send = (fields: Fields) =>
    post("schedules", Object.fromEntries(Object.entries(fields).filter(([, value]) => value))).then(onAdded);

  return (
    <Dialog title="Add a schedule" verb="Add" onSend={send} onClose={onClose}>
      <Field label="Name" name="name" required />
      <Field label="Each run’s goal" name="goal" rows={3} required />
      <label class="field">
        When
        <select value={kind} onChange={(event) => setKind(event.currentTarget.value as keyof typeof TIMES)}>
          {Object.entries(TIMES).map(([value, { name }]) => (
            <option key={value} value={value}>
              {name}
            </option>
          ))}
        </select>
      </label>
      <Field key={kind} label={TIMES[kind].name} name={kind} placeholder={TIMES[kind].example} required />
      <Field label="Time zone" name="zone" defaultValue={moment.resolvedOptions().timeZone} />
      {abilities.name_paths && <Field label="Folder" name="workspace" placeholder="A new one" />}
      <Field label="USD a run" name="budget" type="number" min={0} step="any" placeholder={`${defaults.budget}`} />
      <Field
        label="USD a month"
        name="monthly_budget"
        type="number"
        min={0}
        step="any"
        placeholder={`${defaults.monthly_budget}`}
      />
    </Dialog>
  );
}
