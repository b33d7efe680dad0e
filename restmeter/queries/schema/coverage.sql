-- Code coverage: each dump's totals, and the code that the dumps speak of.
create table _store.samples (
    run_id integer not null,
    file varchar not null,
    kind varchar not null,
    taken_at double not null,
    branches_covered bigint,
    branches_total bigint,
    lines_covered bigint,
    lines_total bigint,
    methods_covered bigint,
    methods_total bigint,
    requests_before bigint,  -- How many requests came before it.
    requests_answered bigint,  -- The sampler's own count, where it kept one.
    is_final boolean,  -- A lone report without a time, which is taken to end the run.
    union_counts bigint[],  -- The six counts over this and all earlier dumps, where they are more.
    new_units integer[]  -- The code that it was the first to cover. NULL without line detail.
);

-- One row for each run that has samples.
create table _store.samplings (
    run_id integer not null,
    build_id varchar,  -- A digest of the code that the reports list. NULL without line detail.
    interval_s double,  -- Between dumps, where the sampler says.
    revises_branches boolean  -- The list of branches depends on what ran, as V8's does.
);

-- Every line, branch and method of a build, stored once for all its runs.
create table _store.code (
    build_id varchar not null,
    unit integer not null,
    kind varchar not null,  -- LINE, BRANCH or METHOD; for Go also SPAN.
    package varchar,
    class varchar,
    file varchar,
    line integer,
    name varchar  -- Of a method, or of a branch or a Go statement within its line.
);
