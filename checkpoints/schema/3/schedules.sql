-- "due" is the next firing's time, which was worked out at "planned". "paused" is the reason, or ''.
-- Failures count from the firing after "counted_from".
CREATE TABLE schedules (
    owner TEXT NOT NULL,
    name TEXT NOT NULL,
    goal TEXT NOT NULL,
    timetable TEXT NOT NULL,
    settings TEXT NOT NULL,
    monthly_budget TEXT NOT NULL,
    due DOUBLE PRECISION,
    planned DOUBLE PRECISION NOT NULL,
    paused TEXT NOT NULL,
    counted_from INTEGER NOT NULL,
    PRIMARY KEY (owner, name)
);

-- A firing outlives its thread, so that deleting the thread neither repeats it nor gives back what it spent.
-- "due" is NULL for one that the user started.
-- When its thread takes another goal, "result" keeps the firing's own, and "last_expense" marks its end in the ledger.
CREATE TABLE firings (
    owner TEXT NOT NULL,
    schedule TEXT NOT NULL,
    number INTEGER NOT NULL,
    thread_id TEXT NOT NULL,
    due DOUBLE PRECISION,
    started DOUBLE PRECISION NOT NULL,
    status TEXT NOT NULL,
    note TEXT NOT NULL,
    restarts INTEGER NOT NULL,
    result TEXT,
    last_expense BIGINT,
    PRIMARY KEY (owner, schedule, number),
    UNIQUE (owner, schedule, due)
);
CREATE INDEX firings_by_thread ON firings (thread_id);
CREATE INDEX firings_by_status ON firings (status);
CREATE INDEX ledger_by_thread ON ledger (owner, thread_id);
