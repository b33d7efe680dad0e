-- A lone report without a time sums up the run, whatever copying did to its file's time.
update _store.samples
set taken_at = greatest(
    taken_at, (select last_request_at + 0.001 from _store.runs where run_id = getvariable('loading'))
)
where run_id = getvariable('loading') and is_final;

-- Counts the requests that came before each coverage sample: all up to the first one that started
-- at or after it. A log without times has all its samples at the end. The sampler's own count
-- goes before both.
update _store.samples
set requests_before = least(
    coalesce(requests_answered, placed.requests_before),
    (select requests from _store.runs where run_id = getvariable('loading'))
)
from (
    with moments as (
        select distinct taken_at from _store.samples where run_id = getvariable('loading')
    ),
    next_requests as (
        select moments.taken_at, min(seq) as seq
        from (
            select seq, started_at from _store.requests
            where run_id = getvariable('loading') and started_at is not null
        ) as requests
        asof join moments on requests.started_at >= moments.taken_at
        group by moments.taken_at
    )
    select
        taken_at,
        coalesce(
            min(seq) over (order by taken_at desc) - 1,
            (select requests from _store.runs where run_id = getvariable('loading'))
        ) as requests_before
    from moments left join next_requests using (taken_at)
) as placed
where run_id = getvariable('loading') and samples.taken_at = placed.taken_at;
