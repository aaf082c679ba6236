-- One row. `scans_*` count the full scans that were asked for and those that are done.
CREATE TABLE run (
    -- The format and the languages that the index was written with.
    index_key TEXT,
    scans_wanted INTEGER NOT NULL DEFAULT 0,
    scans_done INTEGER NOT NULL DEFAULT 0,
    files_parsed INTEGER NOT NULL DEFAULT 0,
    vectors_computed INTEGER NOT NULL DEFAULT 0,
    last_indexed REAL,
    -- Whether text has been deleted since the file was last compacted.
    has_removed_text INTEGER NOT NULL DEFAULT 0,
    -- The model that the vectors come from: how it was chosen, and what it computes.
    model_key TEXT,
    model_fingerprint TEXT
);
INSERT INTO run DEFAULT VALUES;

-- What status should tell the user, by topic.
CREATE TABLE notices (topic TEXT PRIMARY KEY, text TEXT NOT NULL);

-- The fresh shard has a row too, once an index has shards. It has no files of its own, and no vectors.
CREATE TABLE shards (
    id INTEGER PRIMARY KEY,
    generation INTEGER NOT NULL DEFAULT 0,
    vector_generation INTEGER NOT NULL DEFAULT 0,
    vectors INTEGER NOT NULL DEFAULT 0,
    -- The hnswlib base holds the vectors up to `base_upto`; later ones are the tail.
    base_upto INTEGER NOT NULL DEFAULT 0,
    base_size INTEGER NOT NULL DEFAULT 0,
    base_dead INTEGER NOT NULL DEFAULT 0,
    base_checksum TEXT,
    base_sum BLOB
);

CREATE TABLE files (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    path TEXT NOT NULL UNIQUE,
    module TEXT NOT NULL,
    shard INTEGER NOT NULL,
    -- Tests, docs and data are published after the source.
    is_deferred INTEGER NOT NULL,
    -- What is pending. `revision` moves each time the file is marked.
    verdict TEXT NOT NULL,
    size INTEGER NOT NULL,
    marked_signature TEXT NOT NULL,
    -- An `Urgency`, or NULL once the file is published as it was last marked.
    pending INTEGER,
    revision INTEGER NOT NULL DEFAULT 0,
    attempted INTEGER NOT NULL DEFAULT 0,
    -- It moves with each attempt and each commit. By that a batch sees that another has overtaken it.
    version INTEGER NOT NULL DEFAULT 0,
    crashes INTEGER NOT NULL DEFAULT 0,
    -- A `VectorOrder` while the file lacks vectors, else NULL.
    vector_order INTEGER,
    -- What is published. Only an indexed file has a language.
    signature TEXT,
    digest BLOB,
    language TEXT,
    skip TEXT,
    fallback TEXT,
    -- The `Role` that its text shows, if it shows one.
    role_by_text TEXT,
    chunks INTEGER NOT NULL DEFAULT 0,
    symbols INTEGER NOT NULL DEFAULT 0,
    wanted_vectors INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX files_by_module ON files (module, path);
CREATE INDEX files_pending ON files (pending, is_deferred, shard, id, size) WHERE pending IS NOT NULL;
CREATE INDEX files_without_vectors ON files (vector_order) WHERE vector_order IS NOT NULL;
CREATE INDEX files_by_role ON files (role_by_text, path) WHERE role_by_text IS NOT NULL;
CREATE INDEX files_skipped ON files (skip, path) WHERE skip IS NOT NULL;
CREATE INDEX files_by_lines ON files (fallback) WHERE fallback IS NOT NULL;

-- The files that have documents in the fresh shard, or were removed by an edit. `shard` is the file's own.
CREATE TABLE fresh_files (file INTEGER PRIMARY KEY, shard INTEGER NOT NULL, edited_at REAL NOT NULL, folded_at REAL);

CREATE TABLE contents (file INTEGER PRIMARY KEY, former_spans BLOB, facts BLOB, text BLOB NOT NULL);

-- What the names in a file's code refer to. `data` is NULL until a later job has worked it out.
CREATE TABLE file_references (file INTEGER PRIMARY KEY, data BLOB);
CREATE INDEX files_without_references ON file_references (file) WHERE data IS NULL;

CREATE TABLE chunks (
    id INTEGER PRIMARY KEY,
    first INTEGER NOT NULL,
    last INTEGER NOT NULL,
    symbol TEXT NOT NULL,
    symbol_first INTEGER NOT NULL,
    symbol_last INTEGER NOT NULL,
    kind TEXT NOT NULL,
    -- Small neighbours share a vector. This is the id of the first of them, which the vector is stored under.
    passage INTEGER NOT NULL,
    -- A hash of the passage's text.
    content_key INTEGER NOT NULL
);

CREATE TABLE vectors (
    seq INTEGER PRIMARY KEY AUTOINCREMENT,
    shard INTEGER NOT NULL,
    chunk INTEGER NOT NULL UNIQUE,
    vector BLOB NOT NULL
);
CREATE INDEX vectors_by_shard ON vectors (shard);

-- Running totals, so that status and search count nothing.
CREATE TABLE tallies (
    language TEXT NOT NULL,
    skip TEXT NOT NULL,
    files INTEGER NOT NULL,
    chunks INTEGER NOT NULL,
    symbols INTEGER NOT NULL,
    wanted_vectors INTEGER NOT NULL,
    PRIMARY KEY (language, skip)
) WITHOUT ROWID;

CREATE TRIGGER file_published AFTER UPDATE OF language, skip, chunks, wanted_vectors ON files BEGIN
    UPDATE tallies
    SET files = files - 1, chunks = chunks - old.chunks, symbols = symbols - old.symbols,
        wanted_vectors = wanted_vectors - old.wanted_vectors
    WHERE language = coalesce(old.language, '') AND skip = coalesce(old.skip, '');
    INSERT INTO tallies
    SELECT coalesce(new.language, ''), coalesce(new.skip, ''), 1, new.chunks, new.symbols, new.wanted_vectors
    WHERE coalesce(new.language, new.skip) IS NOT NULL
    ON CONFLICT DO UPDATE
    SET files = files + 1, chunks = chunks + new.chunks, symbols = symbols + new.symbols,
        wanted_vectors = wanted_vectors + new.wanted_vectors;
END;

CREATE TRIGGER vector_added AFTER INSERT ON vectors BEGIN
    UPDATE shards SET vectors = vectors + 1, vector_generation = vector_generation + 1 WHERE id = new.shard;
END;

CREATE TRIGGER vector_removed AFTER DELETE ON vectors BEGIN
    UPDATE shards
    SET vectors = vectors - 1, vector_generation = vector_generation + 1, base_dead = base_dead + (old.seq <= base_upto)
    WHERE id = old.shard;
END
