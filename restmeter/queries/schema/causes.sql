-- What the servers logged, and the causes of the 5XX responses. Format 2 added these tables.

-- Each distinct trace, stored once for all runs. It has types and frames, and no messages.
create table _store.traces (
    trace_id varchar not null,
    links varchar not null,  -- As JSON, from the outermost exception to the root.
    text varchar not null
);

-- Each trace that a server logged during a run.
create table _store.logged_errors (
    run_id integer not null,
    error_id bigint not null,
    file varchar not null,
    line bigint not null,
    logged_at double,  -- On the clock of the requests.
    trace_id varchar not null,
    messages varchar[] not null,  -- One for each link of the trace.
    seq bigint,  -- The request that it was logged for.
    joined_by varchar not null  -- id, request, time, order or unsure.
);

-- What the log says of each failed request. There is no row where it says nothing certain.
create table _store.reasons (
    run_id integer not null,
    seq bigint not null,
    error_id bigint,  -- NULL if the server surely logged no trace for it.
    joined_by varchar not null
);

-- The source files that a run's coverage measured. Kept only where there was a trace to judge.
create table _store.measured_files (
    run_id integer not null,
    files varchar[] not null
);

-- The tables below hold labels, which are made again when the rules change.

create table _store.failures (
    run_id integer not null,
    seq bigint not null,
    started_at double,
    label_id integer not null
);

-- A run's 5XX responses, grouped by all that is said of them. See `Verdict` in faults/causes.py.
create table _store.cause_labels (
    run_id integer not null,
    label_id integer not null,
    operation_id integer,
    fault_signature varchar,
    fault_cause varchar,  -- NULL if a rule ignores it.
    description varchar not null,
    exception varchar,
    frame varchar,
    site varchar,
    evidence varchar not null,
    is_traced boolean not null,
    clues varchar[] not null,
    responses bigint,
    first_seq bigint,
    first_at double
);

-- The cause of each trace that a run logged.
create table _store.trace_labels (
    run_id integer not null,
    trace_id varchar not null,
    fault_cause varchar,
    description varchar not null,
    exception varchar,
    frame varchar,
    site varchar
);
