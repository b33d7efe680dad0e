-- What each tried operation mostly got, by the default matching and statuses. Where it never got a
-- 2XX, also the commonest message among the first 1,000 answers of that status, and the
-- first request that got it.
create view _store.obstacles as
with tallies as (
    select run_id, operation_id, status, outcome, requests, first_seq
    from _store.tallies where not _store.is_cut()
    union all
    select run_id, operation_id, status, outcome, count(*), min(seq)
    from _store.kept_requests where _store.is_cut() group by all
),
statuses as (
    select
        run_id, operation_id, _store.api_status(status, outcome) as answer,
        sum(requests) as requests, min(first_seq) as first_seq
    from tallies semi join _store.scope using (run_id)
    where operation_id is not null group by all
),
usual as materialized (
    select
        run_id, operation_id,
        first(answer order by requests desc, first_seq) as status,
        count(*) filter (answer between 200 and 299) > 0 as succeeded
    from statuses group by all
),
sampled as (
    select run_id, unnest(min(seq, 1000)) as seq
    from _store.kept_requests
    semi join (from usual where not succeeded) using (run_id, operation_id, status)
    where _store.api_status(status, outcome) is not null
    group by run_id, operation_id
),
bodies as materialized (
    select
        run_id, operation_id, strlen(whole) > 8192 as is_long,
        -- Equal bodies are read once, but long ones would not fit in memory together.
        case when is_long then left(_store.message_in(whole), 8192) else whole end as text,
        count(*) as answers, min(seq) as first_seq
    from (
        select
            run_id, operation_id, seq,
            coalesce(response_decoded, _store.as_text(response_body)) as whole
        from _store.requests semi join sampled using (run_id, seq)
    )
    group by all
),
messages as (
    select
        run_id, operation_id,
        left(trim(regexp_replace(
            case when is_long then text else _store.message_in(text) end, '\s+', ' ', 'g'
        )), 200) as message,
        sum(answers) as answers, min(first_seq) as first_seq
    from bodies group by all
)
from usual
left join (
    select
        run_id, operation_id,
        first(message order by answers desc, first_seq) as message,
        first(first_seq order by answers desc, first_seq) as message_seq
    from messages where message <> '' group by all
) using (run_id, operation_id);
