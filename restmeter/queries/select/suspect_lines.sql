-- For each cause that has no trace anywhere, the $most stretches of lines that are likeliest to hold
-- its fault. The score is Ochiai's, after Abreu, Zoeteweij and van Gemund (2007): failing /
-- sqrt(all failing x (failing + other)). Requests of other causes are among the other, so that a
-- handler of all errors ranks low.
with sets as (
    select api, run_id, set_id, fault_cause, count(*) as requests
    from _store.traced_requests where status is not null group by all
),
causes as (
    select api, fault_cause, any_value(description) as description, sum(requests) as all_failing
    from sets join main.fault_causes using (api, fault_cause)
    where evidence in ('response-message', 'status')
    group by api, fault_cause
),
spectrum as (
    select
        api, file, line, fault_cause, sum(requests) as failing,
        sum(sum(requests)) over (partition by api, file, line) - sum(requests) as other
    from sets join _store.set_lines using (run_id, set_id)
    group by api, file, line, fault_cause
),
positions as (
    select api, file, line, row_number() over (partition by api, file order by line) as position
    from _store.line_reach
),
numbered as (
    select
        *,
        failing / sqrt(all_failing * (failing + other)) as score,
        position - row_number() over (
            partition by api, fault_cause, file, failing, other order by line
        ) as stretch
    from spectrum join causes using (api, fault_cause) join positions using (api, file, line)
)
select
    api, fault_cause, description,
    rank() over (partition by api, fault_cause order by score desc) as rank,
    file, min(line) as first_line, max(line) as last_line,
    score, failing::bigint as failing, other::bigint as other
from numbered
group by api, fault_cause, description, file, score, failing, other, stretch
qualify row_number() over (partition by api, fault_cause order by score desc, file, min(line)) <= $most
order by api, fault_cause, rank, file, first_line;
