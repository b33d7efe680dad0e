-- The stored tables of a study, format 2. They are private: users query the views.
-- Times are epoch seconds. Every table with a run_id is written, copied and deleted with its run.

create table _store.meta (
    format_version integer not null,
    definitions varchar not null,  -- Those that the views use unless told otherwise.
    views_digest varchar  -- Identifies the SQL behind the stored views.
);

create table _store.specs (
    spec_id varchar not null,  -- A digest of the document and of the way it is read.
    title varchar,
    source varchar,
    document varchar not null  -- Self-contained JSON.
);

create table _store.operations (
    spec_id varchar not null,
    operation_id integer not null,
    method varchar not null,
    path varchar not null,
    tags varchar[] not null,
    deprecated boolean not null
);

create table _store.runs (
    run_id integer not null,
    api varchar not null,
    tool varchar not null,
    run varchar not null,
    source varchar not null,
    log_format varchar not null,
    fingerprint varchar not null,   -- Changes when any file of the run does.
    keep integer not null,          -- facts.Keep: how much of each exchange is stored.
    decompressed boolean not null,  -- The log's writer had already undone Content-Encoding.
    markers varchar[] not null,     -- A runner's marker files, such as 'completed'.
    ending varchar,
    tool_started_at double,
    recorded_budget_s double,
    ingest_budget_s double,  -- The budget that was given to `ingest`.
    spec_id varchar,
    base_paths varchar[] not null,
    own_rules varchar not null,       -- Fault rules from flags and settings, as JSON.
    manifest_rules varchar not null,  -- Fault rules from the API's folder, as JSON.
    similarity_threshold double not null,
    signature_version integer not null,  -- Of the algorithm that signed its faults.
    signature_rules varchar not null,    -- The user's rules for signatures, as JSON.
    requests bigint,
    first_request_at double,
    last_request_at double,
    application_code varchar[],  -- The setting of that name.
    ignore_case boolean,         -- Likewise.
    code_include varchar[],      -- The globs of --code-include,
    code_exclude varchar[],
    code_include_regex varchar,  -- and an expression that finds what any of them means, or ''.
    code_exclude_regex varchar,
    -- Only for a replay of some of a suite's tests: the operations that those had covered before.
    expected_operations varchar[],
    conformance_version integer,  -- Of the rules that labelled it for `conformance`.
    lacks_bodies boolean,  -- Its format has none.
    survey_version integer,  -- Without a specification: that of its row in _store.surveys,
    inferred_id varchar,     -- and the spec_id of the operations inferred for its API.
    -- The tools that its experiment skips on its API, maybe its own. NULL if that is unknown.
    skipped_tools varchar[]
);

-- The columns of facts.EXCHANGES, then the labels under both sets of definitions.
-- Left to choose, DuckDB stores headers and bodies more slowly, and several times as large.
create table _store.requests (
    run_id integer not null,
    seq bigint not null,
    started_at double,
    responded_at double,
    method blob,
    path blob,
    request_headers blob using compression zstd,
    request_body blob using compression zstd,
    request_size bigint,
    status integer,
    response_headers blob using compression zstd,
    response_body blob using compression zstd,
    response_size bigint,
    outcome varchar not null,
    error varchar,
    request_decoded varchar,   -- The body's text, only where the body is not plain UTF-8.
    response_decoded varchar,
    body_problem varchar,
    operation_id integer,
    restgym_operation_id integer,
    fault_bucket integer,
    restgym_bucket integer,
    fault_signature varchar,
    fault_description varchar,
    any_case_operation_id integer,  -- What --ignore-case would match, only where that differs.
    route varchar,  -- These three are of facts.ANNOTATIONS.
    test_name varchar,
    client varchar,
    -- Where a gRPC call's body and size above are those of its JSON, these are the logged ones.
    request_frames blob using compression zstd,
    request_frames_size bigint,
    response_frames blob using compression zstd,
    response_frames_size bigint
);

-- The requests grouped by status and labels, so that totals need not read every request.
create table _store.tallies (
    run_id integer not null,
    status integer,
    outcome varchar not null,
    operation_id integer,
    restgym_operation_id integer,
    fault_bucket integer,
    restgym_bucket integer,
    fault_signature varchar,
    requests bigint not null,
    first_seq bigint not null,
    first_at double,
    last_at double,
    -- gRPC clients ask for reflection by themselves. It fits no operation, and is no sign of a misfit.
    is_reflection boolean default false
);

-- What was wrong with a run's files, short of making them unreadable.
create table _store.notes (
    run_id integer not null,
    code varchar not null,
    message varchar not null
);
