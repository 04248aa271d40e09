-- Described in docs/store.md. Times are milliseconds since 1970.

CREATE TABLE settings (
    masking   TEXT    NOT NULL, -- fingerprint of the rules that all text has been through
    scrub_due INTEGER NOT NULL  -- erased text may linger in free pages or the index
);

CREATE TABLE folders (
    number  INTEGER PRIMARY KEY,
    id      TEXT NOT NULL UNIQUE,
    dir     TEXT NOT NULL,
    kind    TEXT NOT NULL,
    name    TEXT NOT NULL,
    harness TEXT NOT NULL,
    machine TEXT NOT NULL,
    host    TEXT NOT NULL,
    mark    TEXT NOT NULL DEFAULT '' -- random, and new after each change to the folder's notes
);

CREATE TABLE projects (
    number    INTEGER PRIMARY KEY,
    id        TEXT NOT NULL UNIQUE,
    name      TEXT NOT NULL,
    path      TEXT NOT NULL,
    remote    TEXT NOT NULL,
    ambiguous INTEGER NOT NULL
);

CREATE TABLE notes (
    number     INTEGER PRIMARY KEY,
    id         TEXT NOT NULL UNIQUE,
    folder     INTEGER NOT NULL REFERENCES folders,
    key        TEXT NOT NULL,
    path       TEXT NOT NULL,
    project    INTEGER NOT NULL REFERENCES projects,
    state      TEXT NOT NULL, -- current, deleted, moved or withdrawn
    latest     INTEGER NOT NULL REFERENCES revisions,
    entry      INTEGER,       -- the row in the index of terms, while the note is searchable
    is_index   INTEGER NOT NULL,
    derived    INTEGER NOT NULL,
    priority   INTEGER NOT NULL,
    modified   INTEGER NOT NULL,
    title      TEXT NOT NULL,
    subtitle   TEXT NOT NULL,
    type       TEXT NOT NULL,
    metadata   TEXT NOT NULL,
    gist       TEXT NOT NULL  -- equal for notes that say the same
);
CREATE INDEX searchable_notes ON notes (project, priority DESC, modified DESC, entry) WHERE entry IS NOT NULL;

CREATE TABLE revisions (
    number       INTEGER PRIMARY KEY,
    note         INTEGER NOT NULL REFERENCES notes,
    revision     INTEGER NOT NULL, -- counts from 1 for each note
    recorded     INTEGER NOT NULL,
    modified     INTEGER NOT NULL,
    deleted      INTEGER,          -- when the source deleted this revision
    masked       INTEGER NOT NULL,
    content_hash BLOB NOT NULL,
    -- The file is head followed by narrative or, when head_is_whole, head alone.
    head_is_whole INTEGER NOT NULL,
    head         BLOB,
    narrative    TEXT NOT NULL
);
CREATE INDEX revisions_by_note ON revisions (note, revision);
CREATE INDEX deletions ON revisions (deleted) WHERE deleted IS NOT NULL;

CREATE VIRTUAL TABLE terms USING fts5(list, content='', contentless_delete=1, detail=none, tokenize=ascii);
INSERT INTO terms (terms, rank) VALUES ('pgsz', 1000), ('hashsize', 2000000), ('crisismerge', 1000);

CREATE VIEW observations AS
SELECT n.id, p.id AS project, n.type, n.title, n.subtitle, r.narrative, n.metadata,
       lower(hex(r.content_hash)) AS content_hash,
       iif(f.harness = '', 'folder', f.harness) || iif(f.machine = '', '', '@' || f.host) AS origin,
       n.path, r.revision, n.modified AS created_at_epoch
FROM notes n
JOIN revisions r ON r.number = n.latest
JOIN folders f ON f.number = n.folder
JOIN projects p ON p.number = n.project
WHERE n.entry IS NOT NULL;
