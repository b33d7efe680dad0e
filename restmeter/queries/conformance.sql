-- What breaks the specification or HTTP. One row per run and finding, which is a kind, an operation
-- and a field. Findings are not faults, and a 5XX gives none. The default matching always applies.
create view conformance (
    api,  -- The API tested.
    tool,  -- The tool that sent the requests.
    run,  -- The run's name.
    kind,  -- response-body, missing-header, undocumented-status, undocumented-content-type, invalid-request-accepted, no-credentials, readable-after-delete, created-not-found, unexpected-body, missing-allow or malformed-json.
    operation,  -- Such as GET /pets/{id}. Without a specification, the method and the path with * for each part that has a digit. NULL for requests that fit no operation.
    field,  -- Such as 200 tags[].name, query limit, body name or 404. It holds no ids or positions. Empty if the finding is about the whole exchange.
    message,  -- What was wrong in the first such request. It quotes no logged value.
    requests,  -- How many requests showed it.
    first_seq  -- The position of the first of them.
) as
with breaches as (
    from _store.broken_promises
    union all
    from _store.broken_http
    union all
    from _store.broken_lifecycles
)
select
    api, tool, run, kind, operation, field,
    first(message order by seq, message) as message,
    count(distinct seq) as requests,
    min(seq) as first_seq
from breaches join _store.scope using (run_id)
group by api, tool, run, kind, operation, field
order by api, tool, run, operation, field, kind;
