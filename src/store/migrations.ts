/**
 * The store's format version is the number of migrations applied. A released one is never edited.
 * Columns declared `JSON TEXT` are parsed on the way out.
 */
export const MIGRATIONS: string[] = [
  `
  CREATE TABLE tasks (
    id            TEXT NOT NULL UNIQUE,
    kind          TEXT NOT NULL,
    owner         TEXT,
    port          INTEGER,
    title         TEXT NOT NULL,
    runtime       TEXT NOT NULL,
    repository    JSON TEXT NOT NULL,
    branch        TEXT,
    target        TEXT,
    race          TEXT,
    after         JSON TEXT NOT NULL,
    baseCommit    TEXT NOT NULL,
    startTree     TEXT NOT NULL,
    forkedFrom    JSON TEXT,
    settings      JSON TEXT NOT NULL,
    warnings      JSON TEXT NOT NULL,
    worktree      JSON TEXT,
    setupTree     TEXT,
    setupOn       JSON TEXT NOT NULL,
    remote        JSON TEXT,
    controls      JSON TEXT,
    controlsRevision INTEGER NOT NULL DEFAULT 0,
    evidence      JSON TEXT NOT NULL,
    inherited     JSON TEXT NOT NULL,
    notes         JSON TEXT NOT NULL,
    seen          JSON TEXT,
    dismissed     TEXT,
    unmerged      INTEGER NOT NULL DEFAULT 0,
    archived      INTEGER NOT NULL DEFAULT 0,
    removing      INTEGER NOT NULL DEFAULT 0,
    position      INTEGER PRIMARY KEY
  );
  CREATE INDEX tasksByOwner ON tasks (owner) WHERE owner IS NOT NULL;

  CREATE TABLE runs (
    id            TEXT NOT NULL UNIQUE,
    taskId        TEXT NOT NULL REFERENCES tasks (id) ON DELETE CASCADE,
    job           JSON TEXT NOT NULL,
    admission     JSON TEXT,
    prompt        TEXT,
    promptIsExact INTEGER NOT NULL,
    manifest      JSON TEXT,
    remote        JSON TEXT,
    worker        TEXT REFERENCES workers (id),
    offeredTo     TEXT,
    sentTree      TEXT,
    lastWrite     INTEGER NOT NULL DEFAULT 0,
    generation    INTEGER NOT NULL DEFAULT 0,
    owner         JSON TEXT,
    supervisorPid INTEGER,
    sessionId     TEXT,
    promptSent    INTEGER NOT NULL DEFAULT 0,
    stopRequested INTEGER NOT NULL DEFAULT 0,
    outcome       JSON TEXT,
    checkpoint    JSON TEXT,
    tokens        JSON TEXT,
    cost          JSON TEXT,
    steer         TEXT,
    superseded    INTEGER NOT NULL DEFAULT 0,
    startedAt     TEXT,
    endedAt       TEXT,
    position      INTEGER PRIMARY KEY
  );
  CREATE INDEX runsByTask ON runs (taskId);
  CREATE INDEX queuedRuns ON runs (position) WHERE startedAt IS NULL AND endedAt IS NULL;
  CREATE INDEX openRemoteRuns ON runs (position) WHERE remote IS NOT NULL AND endedAt IS NULL;
  CREATE UNIQUE INDEX oneLiveRunPerTask ON runs (taskId) WHERE startedAt IS NOT NULL AND endedAt IS NULL;

  CREATE TABLE events (
    position INTEGER PRIMARY KEY AUTOINCREMENT,
    taskId   TEXT NOT NULL,
    runId    TEXT NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
    sequence INTEGER NOT NULL,
    at       TEXT NOT NULL,
    kind     TEXT NOT NULL,
    toolCall TEXT,
    hash     BLOB NOT NULL,
    body     TEXT NOT NULL,
    UNIQUE (runId, sequence)
  );
  CREATE INDEX eventsByTask ON events (taskId);
  CREATE INDEX eventsByKind ON events (runId, kind);

  CREATE TABLE requests (
    id         TEXT NOT NULL UNIQUE,
    taskId     TEXT NOT NULL,
    runId      TEXT NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
    resolution JSON TEXT,
    taken      INTEGER NOT NULL DEFAULT 0,
    body       TEXT NOT NULL,
    position   INTEGER PRIMARY KEY
  );
  CREATE INDEX requestsByRun ON requests (runId, taken);
  CREATE INDEX pendingRequests ON requests (taskId) WHERE resolution IS NULL;

  CREATE TABLE blobs (
    id     INTEGER PRIMARY KEY,
    taskId TEXT NOT NULL REFERENCES tasks (id) ON DELETE CASCADE,
    digest BLOB NOT NULL,
    data   BLOB NOT NULL,
    UNIQUE (taskId, digest)
  );

  CREATE TABLE probes (
    key      TEXT PRIMARY KEY,
    manifest JSON TEXT NOT NULL
  );

  CREATE TABLE attestations (
    key         TEXT PRIMARY KEY,
    attestation JSON TEXT NOT NULL
  );

  CREATE TABLE comments (
    id       TEXT NOT NULL UNIQUE,
    taskId   TEXT NOT NULL REFERENCES tasks (id) ON DELETE CASCADE,
    path     TEXT NOT NULL,
    side     TEXT NOT NULL,
    line     INTEGER NOT NULL,
    excerpt  TEXT NOT NULL,
    text     TEXT NOT NULL,
    position INTEGER PRIMARY KEY
  );
  CREATE INDEX commentsByTask ON comments (taskId);

  CREATE TABLE viewed (
    taskId  TEXT NOT NULL REFERENCES tasks (id) ON DELETE CASCADE,
    path    TEXT NOT NULL,
    version TEXT NOT NULL,
    PRIMARY KEY (taskId, path)
  );

  CREATE TABLE discussions (
    id       TEXT NOT NULL UNIQUE,
    title    TEXT NOT NULL,
    checkout TEXT NOT NULL,
    taskId   TEXT,
    position INTEGER PRIMARY KEY
  );

  CREATE TABLE rounds (
    discussionId TEXT NOT NULL REFERENCES discussions (id) ON DELETE CASCADE,
    number       INTEGER NOT NULL,
    question     TEXT NOT NULL,
    mode         TEXT NOT NULL,
    runtimes     JSON TEXT NOT NULL,
    effort       TEXT,
    sandbox      TEXT,
    absent       JSON TEXT NOT NULL,
    stopped      INTEGER NOT NULL,
    PRIMARY KEY (discussionId, number)
  );

  CREATE TABLE recipes (
    gitDir TEXT NOT NULL,
    digest TEXT NOT NULL,
    PRIMARY KEY (gitDir, digest)
  );

  CREATE TABLE boards (
    port     INTEGER PRIMARY KEY,
    owner    JSON TEXT NOT NULL,
    temporal JSON TEXT
  );

  CREATE TABLE tokens (
    id       TEXT PRIMARY KEY,
    digest   TEXT NOT NULL UNIQUE,
    issuedAt TEXT NOT NULL,
    revoked  INTEGER NOT NULL DEFAULT 0
  );

  CREATE TABLE workers (
    id          TEXT PRIMARY KEY,
    name        TEXT NOT NULL UNIQUE,
    token       TEXT NOT NULL REFERENCES tokens (id),
    offers      JSON TEXT NOT NULL,
    confines    INTEGER NOT NULL,
    concurrency INTEGER NOT NULL,
    said        TEXT NOT NULL,
    seenAt      TEXT NOT NULL,
    expiresAt   TEXT NOT NULL
  );

  CREATE TABLE calls (
    id    TEXT PRIMARY KEY,
    mark  TEXT NOT NULL,
    at    TEXT NOT NULL,
    reply JSON TEXT
  );

  -- One row for each task, which moves to the end whenever more than a stream of it changes.
  CREATE TABLE changes (
    position INTEGER PRIMARY KEY AUTOINCREMENT,
    taskId   TEXT NOT NULL UNIQUE
  );
  CREATE TRIGGER taskAdded AFTER INSERT ON tasks BEGIN REPLACE INTO changes (taskId) VALUES (new.id); END;
  CREATE TRIGGER taskChanged AFTER UPDATE ON tasks BEGIN REPLACE INTO changes (taskId) VALUES (new.id); END;
  CREATE TRIGGER taskRemoved AFTER DELETE ON tasks BEGIN REPLACE INTO changes (taskId) VALUES (old.id); END;
  CREATE TRIGGER runAdded AFTER INSERT ON runs BEGIN REPLACE INTO changes (taskId) VALUES (new.taskId); END;
  CREATE TRIGGER runChanged AFTER UPDATE ON runs WHEN new.lastWrite = old.lastWrite
  BEGIN REPLACE INTO changes (taskId) VALUES (new.taskId); END;
  CREATE TRIGGER runRemoved AFTER DELETE ON runs BEGIN REPLACE INTO changes (taskId) VALUES (old.taskId); END;
  CREATE TRIGGER eventAdded AFTER INSERT ON events WHEN new.kind NOT LIKE '%.delta' AND new.kind NOT LIKE '%.output'
  BEGIN REPLACE INTO changes (taskId) VALUES (new.taskId); END;
  `,
  `
  ALTER TABLE tasks ADD COLUMN needs JSON TEXT NOT NULL DEFAULT '[]';
  UPDATE tasks SET setupOn = '[]' WHERE setupTree IS NULL;
  ALTER TABLE tasks DROP COLUMN setupTree;
  -- Giving such a worktree a Git directory of its own takes Git, so the next command does that.
  CREATE INDEX linkedWorktrees ON tasks (position) WHERE worktree IS NOT NULL AND worktree ->> 'objects' IS NULL;
  ALTER TABLE runs ADD COLUMN awaitsRules INTEGER NOT NULL DEFAULT 0;
  CREATE INDEX runsAwaitingRules ON runs (position) WHERE awaitsRules;
  ALTER TABLE tasks ADD COLUMN parent TEXT;
  ALTER TABLE tasks ADD COLUMN isTitled INTEGER NOT NULL DEFAULT 0;
  ALTER TABLE tasks ADD COLUMN claims JSON TEXT;
  ALTER TABLE runs ADD COLUMN claims JSON TEXT;
  ALTER TABLE tasks ADD COLUMN readRun TEXT;
  ALTER TABLE tasks ADD COLUMN diffedRun TEXT;
  UPDATE tasks SET readRun = (SELECT id FROM runs WHERE taskId = tasks.id AND startedAt IS NOT NULL ORDER BY position DESC);
  ALTER TABLE comments ADD COLUMN endLine INTEGER;
  ALTER TABLE tasks ADD COLUMN issue JSON TEXT;
  ALTER TABLE tasks ADD COLUMN course JSON TEXT;

  CREATE TABLE waits (
    taskId    TEXT PRIMARY KEY REFERENCES tasks (id) ON DELETE CASCADE,
    dueAt     TEXT NOT NULL,
    pauseMs   INTEGER NOT NULL,
    cause     JSON TEXT,
    runtime   TEXT,
    variables JSON TEXT NOT NULL
  );

  ALTER TABLE tasks ADD COLUMN batch TEXT;
  ALTER TABLE tasks ADD COLUMN stack JSON TEXT;
  CREATE INDEX tasksOfBatches ON tasks (batch) WHERE batch IS NOT NULL;
  ALTER TABLE runs ADD COLUMN place JSON TEXT;

  CREATE TABLE batches (
    id         TEXT NOT NULL UNIQUE,
    title      TEXT NOT NULL,
    repository TEXT NOT NULL,
    target     TEXT,
    remote     INTEGER NOT NULL,
    budget     JSON TEXT NOT NULL,
    variables  JSON TEXT NOT NULL,
    stopped    TEXT,
    changes    INTEGER NOT NULL,
    startedAt  TEXT NOT NULL,
    endedAt    TEXT,
    position   INTEGER PRIMARY KEY
  );

  CREATE TABLE members (
    batch    TEXT NOT NULL REFERENCES batches (id) ON DELETE CASCADE,
    id       TEXT NOT NULL,
    taskId   TEXT UNIQUE REFERENCES tasks (id) ON DELETE SET NULL,
    after    JSON TEXT NOT NULL,
    deliver  TEXT NOT NULL,
    fallback TEXT,
    landed   TEXT,
    position INTEGER PRIMARY KEY,
    UNIQUE (batch, id)
  );

  ALTER TABLE events ADD COLUMN packedFrom INTEGER;
  ALTER TABLE events ADD COLUMN pack BLOB;
  CREATE INDEX packs ON events (position, packedFrom) WHERE packedFrom IS NOT NULL;

  CREATE TABLE watchers (
    shell TEXT PRIMARY KEY,
    owner JSON TEXT NOT NULL
  );

  ALTER TABLE boards ADD COLUMN serves TEXT NOT NULL DEFAULT 'pages';

  CREATE TABLE devices (
    id       TEXT PRIMARY KEY,
    name     TEXT NOT NULL UNIQUE,
    readOnly INTEGER NOT NULL,
    digest   TEXT NOT NULL UNIQUE,
    pairedAt TEXT NOT NULL,
    seenAt   TEXT NOT NULL
  );

  CREATE TABLE pairings (
    digest    TEXT PRIMARY KEY,
    name      TEXT NOT NULL,
    readOnly  INTEGER NOT NULL,
    expiresAt TEXT NOT NULL
  );
  `,
];
