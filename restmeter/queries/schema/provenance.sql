-- What a run was made with, from its runner.json. Format 2 added this table.
create table _store.provenance (
    run_id integer not null,
    subject varchar not null,
    fact varchar not null,
    value varchar not null
);
