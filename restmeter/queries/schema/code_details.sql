-- The lines of single requests, in a run with --per-request. Many requests run the same lines, and
-- many sets have the same lines of some file, so each set and each such part is stored once.
create table _store.line_parts (
    run_id integer not null,
    part_id integer not null,
    file varchar not null,
    lines integer[] not null
);

create table _store.line_sets (
    run_id integer not null,
    set_id integer not null,
    part_ids integer[] not null
);

create table _store.request_sets (
    run_id integer not null,
    seq bigint,  -- 0 for what ran before the first request, and NULL for what ran between requests.
    set_id integer not null,
    test varchar,  -- In a replay: the test that sent it, and a digest of that test's steps.
    test_digest varchar
);

-- What JaCoCo's CSV says of each source file: by how much a report raised its six counts.
create table _store.class_rises (
    run_id integer not null,
    taken_at double not null,
    file varchar not null,
    rise bigint[] not null
);
