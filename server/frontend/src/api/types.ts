/** What the server sends, as in `events.py`, `results.py` and `server/page/`. */

export type Ending = "achieved" | "answered" | "failed" | "unverified";
export type Status = Ending | "paused" | "running";
export type Arguments = Record<string, unknown>;

export interface Session {
  user: string;
  abilities: { configure: boolean; name_paths: boolean; share_folders: boolean };
  model_chosen: boolean;
  defaults: { model: string | null; persona: string; budget: string; max_steps: number; monthly_budget: string };
  personas: { name: string; description: string }[];
  max_upload_bytes: number;
}

export interface Usage {
  model_calls: number;
  input_tokens: number;
  output_tokens: number;
  cost_usd: number;
}

export interface Evidence {
  source: "check" | "verifier" | "recorded";
  action: string;
  ok: boolean;
  output: string;
}

export interface Criterion {
  text: string;
  met: boolean | null;
  evidence: number | null;
  note: string;
}

export interface Pending {
  id: string;
  kind: "question" | "approval" | "plan" | "limit" | "model" | "stop";
  agent: string;
  text: string;
  tool: string | null;
  arguments: Arguments | null;
  scopes?: Record<string, string>;
}

export interface Answer {
  decision: "respond" | "approve" | "edit" | "reject";
  text?: string;
  arguments?: Arguments | null;
  scope?: string;
}

export interface Service {
  command: string;
  ports: number[];
  state: "kept" | "ended" | "running";
}

export interface Result {
  status: Ending | "paused";
  answer: string;
  reason: string;
  evidence: Evidence[];
  criteria?: Criterion[];
  tests_changed?: string[];
  pending: Pending[];
  usage: Usage;
  files_changed: string[];
  not_covered?: Record<string, string>;
  services?: Service[];
  installed?: string[];
}

export interface ThreadSummary {
  thread_id: string;
  status: Status;
  /** The start of the first goal. */
  title: string;
  goal: string;
  /** The start of the latest goal, which `status` belongs to. */
  goal_title: string;
  forked_from: string | null;
  workspace: string;
  updated: string;
  pending: Pending[];
  reason?: string;
}

export interface Thread extends ThreadSummary {
  options: { budget: string; max_steps: number; checks: string[]; persona: string };
  messages: { number: number; text: string }[];
  stopping: boolean;
  /** Null unless this is a fork whose origin is still there. */
  origin_title: string | null;
}

export interface PlanStep {
  step: string;
  state: "done" | "active" | "pending";
}

interface Timed {
  /** Seconds of work on the goal, without its pauses. Events that an older version stored have none. */
  clock?: number;
}

interface Data {
  goal: { text: string; model: string; persona: string; checks?: string[] };
  message: { text: string };
  reply: { text: string; reasoning: string; purpose: string; calls: number; usage: Usage };
  recall: { text: string };
  plan: { steps: PlanStep[] };
  call: { id: string; tool: string; arguments: Arguments } & Timed;
  result: { id: string; tool: string; ok: boolean; text: string } & Timed;
  check: Evidence;
  verdict: { status: Ending | "rejected"; reason: string };
  pending: Pending;
  answer: Answer & { id: string; step?: string } & Timed;
  notice: { text: string };
  final: Result;
  end: Result;
}

export type EventOf<Kind extends keyof Data> = {
  kind: Kind;
  agent: string;
  key: string;
  time: number;
  number: number;
  data: Data[Kind];
  /** Whether the stream left out the end of a long text. */
  cut?: boolean;
};

export type ThreadEvent = { [Kind in keyof Data]: EventOf<Kind> }[keyof Data];

/** A piece of something that is under way. */
export interface Part {
  kind: "node" | "text" | "reasoning" | "output";
  agent: string;
  key: string;
  data: { text: string };
}

export interface Update {
  events: ThreadEvent[];
  thread?: Thread;
  live?: Part[];
}

export interface FileItem {
  name: string;
  folder: boolean;
  size: number;
  modified: number;
}
