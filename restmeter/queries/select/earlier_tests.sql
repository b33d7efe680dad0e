-- The tests of a replay with --per-request, and where each got a 2XX, and an error or no answer.
select
    test,
    list(distinct test_digest) as digests,
    coalesce(list(distinct endpoint) filter (status between 200 and 299), []) as covered,
    coalesce(list(distinct endpoint) filter (coalesce(status, 500) >= 400), []) as error_endpoints,
    bool_or(coalesce(status, 500) >= 500) as got_5xx
from _store.traced_requests
where test is not null
group by test;
