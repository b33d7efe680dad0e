
-- What the view `conformance` needs from a specification and a validator. These are labels, and
-- format 2 added them.

-- What an operation documents for each status below 500 that it gave in a run.
create table _store.promises (
    run_id integer not null,
    operation_id integer not null,
    status integer not null,
    response varchar,  -- The key that covers the status, such as 200, 4XX or default. NULL if none.
    documented varchar[] not null,  -- All the operation's keys.
    media_types varchar[] not null,  -- In lower case. They may hold a `*`.
    required_headers varchar[] not null  -- In lower case.
);

-- What Python found wrong, and with which requests. A message quotes no logged value.
create table _store.violations (
    run_id integer not null,
    kind varchar not null,
    field varchar not null,
    message varchar not null,
    seqs bigint[] not null
);

-- Why something in a run could not be judged.
create table _store.unjudged (
    run_id integer not null,
    reason varchar not null
);
