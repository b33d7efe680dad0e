-- What is in the study. One row per run; api, tool and run together name it in every view.
create view runs (
    api,  -- The API tested.
    tool,  -- The tool that sent the requests.
    run,  -- The run's name.
    started_at,  -- Time zero, in UTC: the tool's start if a runner recorded it, else the first request. NULL if unknown.
    budget_s,  -- The time budget in seconds: the one asked for, else the recorded one, else the log's span.
    span_s,  -- Seconds from time zero to the last request. NULL without times.
    requests,  -- Requests in the whole log.
    specification,  -- The title of the specification used. NULL without one.
    similarity_threshold,  -- The threshold of the run's fault buckets under the default definitions.
    source  -- Where the log was read from.
) as
select
    api,
    tool,
    run,
    _store.as_time(origin) as started_at,
    budget_s,
    last_request_at - origin as span_s,
    requests,
    specs.title as specification,
    similarity_threshold,
    scope.source
from _store.scope left join _store.specs using (spec_id)
order by api, tool, run;
