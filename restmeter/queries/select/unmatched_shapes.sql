-- The requests that fit no operation, of all runs or of $run_id. Paths that differ only in their
-- parts with a digit share a row, since a fuzzer or a site's visitors send no end of those.
with paths as (
    select
        api, method, path, count(*) as requests,
        count(*) filter (_store.api_status(status, outcome) between 200 and 299) as responses_2xx
    from (
        select
            api, status, outcome, _store.as_text(method) as method,
            split_part(_store.as_text(path), '?', 1) as path
        from _store.kept_requests
        where routes_id is not null and operation_id is null
            and ($run_id::integer is null or run_id = $run_id)
    )
    group by all
),
shapes as (
    select
        api, method, _store.endpoint(encode(method), encode(path)) as endpoint,
        count(*) as paths, first(path order by requests desc, path) as commonest,
        sum(requests)::bigint as requests, sum(responses_2xx)::bigint as responses_2xx
    from paths group by all
)
select
    api, method, endpoint,
    case when paths = 1 then commonest else endpoint[length(method) + 2:] end as path,
    requests, responses_2xx,
    case when paths > 1 then commonest end as such_as
from shapes
order by api, responses_2xx desc, requests desc, endpoint;
