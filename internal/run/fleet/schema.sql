CREATE TABLE paircheck.runs (
    id text PRIMARY KEY,
    created timestamptz NOT NULL DEFAULT now(),
    -- Null until every input is stored.
    offer bytea,
    -- Workers join only while a coordinator keeps this in the future.
    attended_until timestamptz NOT NULL DEFAULT '-infinity',
    budget bytea NOT NULL,
    usd bigint NOT NULL DEFAULT 0,
    tokens bigint NOT NULL DEFAULT 0
);

-- Every blob ends with a part that is not full.
CREATE TABLE paircheck.blobs (
    run text NOT NULL REFERENCES paircheck.runs ON DELETE CASCADE,
    hash text NOT NULL,
    part integer NOT NULL,
    input boolean NOT NULL,
    data bytea NOT NULL,
    PRIMARY KEY (run, hash, part)
);

CREATE TABLE paircheck.workers (
    id text PRIMARY KEY,
    run text NOT NULL REFERENCES paircheck.runs ON DELETE CASCADE,
    host text NOT NULL,
    -- 0 takes no more work.
    slots integer NOT NULL,
    lease interval NOT NULL,
    renewed timestamptz NOT NULL DEFAULT now(),
    -- Why the worker is out of the run, which is final. Empty while it is in.
    gone text NOT NULL
);

CREATE TABLE paircheck.attempts (
    run text NOT NULL REFERENCES paircheck.runs ON DELETE CASCADE,
    id text NOT NULL,
    worker text NOT NULL DEFAULT '',
    job bigint,
    state text NOT NULL CHECK (state IN ('queued', 'claimed', 'ended')),
    claim text,
    interrupt boolean NOT NULL DEFAULT false,
    events integer NOT NULL DEFAULT 0,
    PRIMARY KEY (run, id)
);
CREATE INDEX ON paircheck.attempts (worker) WHERE state <> 'ended';

CREATE TABLE paircheck.events (
    run text NOT NULL REFERENCES paircheck.runs ON DELETE CASCADE,
    attempt text NOT NULL,
    number integer NOT NULL,
    written timestamptz NOT NULL DEFAULT now(),
    body bytea NOT NULL,
    PRIMARY KEY (run, attempt, number)
);

CREATE TABLE paircheck.version (number integer NOT NULL);
INSERT INTO paircheck.version VALUES (1);
