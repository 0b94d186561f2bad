"""The database's layout. A released step is never edited: append another."""

APPLICATION_ID = 0x6D6C726A

# Lists of labels are JSON arrays of labels.id. NULL is "not labelled yet"; [] is "none applies".
_FIRST = """
CREATE TABLE meta (key TEXT PRIMARY KEY, value TEXT NOT NULL);

CREATE TABLE labels (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL UNIQUE,
    uri TEXT NOT NULL DEFAULT '',
    details TEXT NOT NULL DEFAULT '{}',
    merged_into INTEGER REFERENCES labels,
    retired INTEGER NOT NULL DEFAULT 0,
    imported INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX labels_by_uri ON labels (uri);

CREATE TABLE models (
    id INTEGER PRIMARY KEY,
    at REAL NOT NULL,
    folder TEXT NOT NULL UNIQUE,
    settings TEXT NOT NULL,
    items INTEGER NOT NULL,
    last_tag INTEGER NOT NULL,
    f REAL NOT NULL,
    source TEXT NOT NULL DEFAULT ''
);

CREATE TABLE batches (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL,
    size INTEGER NOT NULL DEFAULT 0,
    test INTEGER NOT NULL DEFAULT 0,
    scored INTEGER NOT NULL DEFAULT 0,
    cut INTEGER REFERENCES cuts
);

CREATE TABLE cuts (
    id INTEGER PRIMARY KEY,
    at REAL NOT NULL,
    batch INTEGER NOT NULL REFERENCES batches,
    model INTEGER NOT NULL REFERENCES models,
    objective TEXT NOT NULL,
    mode TEXT NOT NULL,
    r_max REAL NOT NULL,
    target REAL,
    measure TEXT NOT NULL,
    audit_size INTEGER NOT NULL DEFAULT 0
);

CREATE TABLE items (
    row INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    fingerprint BLOB NOT NULL UNIQUE,
    batch INTEGER REFERENCES batches,
    labels TEXT,
    automatic TEXT,
    numbered INTEGER NOT NULL,
    title TEXT NOT NULL,
    photo TEXT,
    columns TEXT NOT NULL,
    text TEXT NOT NULL,
    feature_values BLOB,
    feature_indices BLOB,
    record_format TEXT,
    record BLOB
);
CREATE INDEX items_by_batch ON items (batch, automatic);

CREATE TABLE imports (id INTEGER PRIMARY KEY, at REAL NOT NULL, report TEXT NOT NULL);

CREATE TABLE tags (
    id INTEGER PRIMARY KEY,
    operation TEXT NOT NULL UNIQUE,
    at REAL NOT NULL,
    person TEXT NOT NULL,
    item INTEGER NOT NULL REFERENCES items,
    labels TEXT,
    suggested TEXT NOT NULL DEFAULT '[]',
    model INTEGER,
    purpose TEXT NOT NULL DEFAULT 'review',
    seconds REAL,
    replaces TEXT NOT NULL DEFAULT '[]',
    undoes TEXT
);
CREATE INDEX tags_by_item ON tags (item);
CREATE TRIGGER tags_stay BEFORE DELETE ON tags BEGIN SELECT raise(ABORT, 'append only'); END;
CREATE TRIGGER tags_hold BEFORE UPDATE ON tags BEGIN SELECT raise(ABORT, 'append only'); END;

-- The tags in force: neither undone nor replaced. Derived from `tags`.
CREATE TABLE standing (
    item INTEGER NOT NULL REFERENCES items,
    person TEXT NOT NULL,
    tag INTEGER NOT NULL REFERENCES tags,
    PRIMARY KEY (item, person)
) WITHOUT ROWID;
CREATE INDEX standing_by_person ON standing (person, tag);

CREATE TABLE queue (
    item INTEGER PRIMARY KEY REFERENCES items,
    batch INTEGER NOT NULL REFERENCES batches,
    purpose TEXT NOT NULL,
    position INTEGER NOT NULL,
    people INTEGER NOT NULL DEFAULT 1,
    done INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX queue_in_order ON queue (done, position);
CREATE INDEX queue_by_batch ON queue (batch, purpose, done);

-- Every save reports progress, and counting a long queue each time would be slow.
CREATE TABLE queue_size (size INTEGER NOT NULL, done INTEGER NOT NULL);
INSERT INTO queue_size VALUES (0, 0);
CREATE TRIGGER queue_grows AFTER INSERT ON queue
BEGIN UPDATE queue_size SET size = size + 1, done = done + new.done; END;
CREATE TRIGGER queue_shrinks AFTER DELETE ON queue
BEGIN UPDATE queue_size SET size = size - 1, done = done - old.done; END;
CREATE TRIGGER queue_advances AFTER UPDATE OF done ON queue
BEGIN UPDATE queue_size SET done = done + new.done - old.done; END;

-- label is 0 when the whole item is leased.
CREATE TABLE leases (
    item INTEGER NOT NULL,
    label INTEGER NOT NULL,
    person TEXT NOT NULL,
    expires REAL NOT NULL,
    PRIMARY KEY (item, label, person)
) WITHOUT ROWID;

CREATE TABLE flags (
    operation TEXT PRIMARY KEY,
    at REAL NOT NULL,
    person TEXT NOT NULL,
    item INTEGER NOT NULL REFERENCES items,
    note TEXT NOT NULL,
    cleared INTEGER NOT NULL DEFAULT 0
);

CREATE TABLE questions (
    label INTEGER NOT NULL REFERENCES labels,
    item INTEGER NOT NULL REFERENCES items,
    batch INTEGER NOT NULL REFERENCES batches,
    probability REAL NOT NULL,
    likely INTEGER NOT NULL,
    done INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (item, label)
) WITHOUT ROWID;
CREATE INDEX questions_in_order ON questions (done, label, probability DESC);

-- One confirmed screen of yes-or-no answers about one label, or the undoing of one.
CREATE TABLE screens (
    id INTEGER PRIMARY KEY,
    operation TEXT NOT NULL UNIQUE,
    at REAL NOT NULL,
    person TEXT NOT NULL,
    label INTEGER REFERENCES labels,
    model INTEGER,
    seconds REAL,
    undoes TEXT
);
CREATE INDEX screens_by_undone ON screens (undoes);

CREATE TABLE answers (
    screen INTEGER NOT NULL REFERENCES screens,
    item INTEGER NOT NULL REFERENCES items,
    yes INTEGER NOT NULL,
    suggested INTEGER NOT NULL,
    PRIMARY KEY (item, screen)
) WITHOUT ROWID;
CREATE INDEX answers_by_screen ON answers (screen);

CREATE VIEW standing_answers AS
SELECT item, label, yes, suggested, screen, person, seconds
FROM answers JOIN screens ON screens.id = screen
WHERE NOT EXISTS (SELECT 1 FROM screens AS later WHERE later.undoes = screens.operation);
"""

_SECOND = """
-- NULL where a cut accepts whatever it does not send to review.
ALTER TABLE cuts ADD COLUMN min_quality REAL;
ALTER TABLE cuts ADD COLUMN hours REAL;
-- What the cut's audit had shown when a later cut made other items automatic.
ALTER TABLE cuts ADD COLUMN audit TEXT;
ALTER TABLE models ADD COLUMN for_comparison INTEGER NOT NULL DEFAULT 0;
UPDATE models SET for_comparison = source != '';
-- The last item in the project when labelled items were first divided from this batch by lot.
ALTER TABLE batches ADD COLUMN drawn_at INTEGER;

CREATE TABLE history (
    id INTEGER PRIMARY KEY,
    at REAL NOT NULL,
    person TEXT NOT NULL,
    kind TEXT NOT NULL,
    subject TEXT NOT NULL,
    undoes INTEGER UNIQUE REFERENCES history,
    reversals INTEGER NOT NULL,
    change TEXT NOT NULL
);
CREATE TRIGGER history_stays BEFORE DELETE ON history BEGIN SELECT raise(ABORT, 'append only'); END;
CREATE TRIGGER history_holds BEFORE UPDATE ON history BEGIN SELECT raise(ABORT, 'append only'); END;

-- What a removed item gave up, and gets back on its return.
CREATE TABLE removed (
    item INTEGER PRIMARY KEY REFERENCES items,
    id TEXT NOT NULL,
    fingerprint BLOB NOT NULL,
    work TEXT NOT NULL
);
CREATE INDEX removed_by_fingerprint ON removed (fingerprint);
CREATE VIEW removed_rows AS SELECT item FROM removed;

-- A label is withdrawn when the change that added it is undone. It is listed once a vocabulary
-- names it, and so outlives the import that first used it.
ALTER TABLE labels ADD COLUMN withdrawn INTEGER NOT NULL DEFAULT 0;
ALTER TABLE labels ADD COLUMN listed INTEGER NOT NULL DEFAULT 0;
-- The row only holds the former name of the label that it points to.
ALTER TABLE labels ADD COLUMN former INTEGER NOT NULL DEFAULT 0;

-- Whether a tagger brought the label in. It then leaves with the last tag that needs it.
ALTER TABLE labels ADD COLUMN typed INTEGER NOT NULL DEFAULT 0;
-- A model can suggest this heading. While it is withdrawn, it is no part of the vocabulary.
ALTER TABLE labels ADD COLUMN composed INTEGER NOT NULL DEFAULT 0;
ALTER TABLE questions ADD COLUMN people INTEGER NOT NULL DEFAULT 1;
-- The operations of the screens whose answers about the same items this one overrules.
ALTER TABLE screens ADD COLUMN replaces TEXT NOT NULL DEFAULT '[]';
ALTER TABLE screens ADD COLUMN settles INTEGER NOT NULL DEFAULT 0;
DROP VIEW standing_answers;
CREATE VIEW standing_answers AS
SELECT item, label, yes, suggested, screen, person, seconds, operation, at, replaces, settles
FROM answers JOIN screens ON screens.id = screen
WHERE NOT EXISTS (SELECT 1 FROM screens AS later WHERE later.undoes = screens.operation);

-- One hand edit of one or many items. A whole one sets all their labels.
CREATE TABLE edits (
    id INTEGER PRIMARY KEY,
    operation TEXT NOT NULL UNIQUE,
    at REAL NOT NULL,
    person TEXT NOT NULL,
    last_tag INTEGER NOT NULL,
    whole INTEGER NOT NULL,
    added INTEGER REFERENCES labels,
    removed INTEGER REFERENCES labels,
    undone INTEGER NOT NULL
);
CREATE TABLE edited (
    item INTEGER NOT NULL REFERENCES items,
    edit INTEGER NOT NULL REFERENCES edits,
    labels TEXT NOT NULL,
    suggested TEXT NOT NULL,
    PRIMARY KEY (item, edit)
) WITHOUT ROWID;
CREATE INDEX edited_by_edit ON edited (edit);
CREATE TRIGGER edited_stays BEFORE DELETE ON edited BEGIN SELECT raise(ABORT, 'append only'); END;
CREATE TRIGGER edited_holds BEFORE UPDATE ON edited BEGIN SELECT raise(ABORT, 'append only'); END;
-- A later tag overrules an edit, unless it only came in a file or was part of a sample.
CREATE VIEW standing_edits AS
SELECT item, edit, at, person, whole, added, removed, labels, suggested
FROM edited CROSS JOIN edits ON edits.id = edit
WHERE NOT undone AND item NOT IN removed_rows AND NOT EXISTS (
    SELECT 1 FROM standing JOIN tags ON tags.id = tag
    WHERE standing.item = edited.item AND tag > last_tag AND purpose IN ('review', 'picked')
);
CREATE VIEW edited_whole AS SELECT item FROM standing_edits WHERE whole;

-- The items that the Check page never lists again.
CREATE TABLE dismissed (item INTEGER PRIMARY KEY REFERENCES items);
"""

HIDDEN_FROM = "(SELECT CAST(value AS INTEGER) FROM meta WHERE key = 'hidden from')"
"""The first row of an unfinished import, or NULL."""
SHOWN = f"likely(row < coalesce({HIDDEN_FROM}, 1 << 62))"
HIDING = f"CREATE TEMP VIEW items AS SELECT * FROM main.items WHERE {SHOWN}"
"""Run on each connection, so that `items` lacks an unfinished import. Write to `main.items`."""

STEPS = [_FIRST, _SECOND]
"""Step n takes a database from format version n to n + 1."""
