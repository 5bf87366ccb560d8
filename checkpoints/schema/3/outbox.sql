-- One message to one address, which is known only by a digest. "retry" is NULL once it is sent or given up.
CREATE TABLE outbox (
    owner TEXT NOT NULL,
    key TEXT NOT NULL,
    address TEXT NOT NULL,
    thread TEXT NOT NULL,
    title TEXT NOT NULL,
    body TEXT NOT NULL,
    created DOUBLE PRECISION NOT NULL,
    attempts INTEGER NOT NULL,
    retry DOUBLE PRECISION,
    problem TEXT NOT NULL,
    PRIMARY KEY (owner, key, address)
);
CREATE INDEX outbox_by_retry ON outbox (retry);
CREATE INDEX outbox_by_thread ON outbox (thread);
