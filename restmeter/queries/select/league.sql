-- The REST League's scores, ranks and badges. One row per tool. $faults and $faults_auc name the
-- metrics that count the faults.
with tools as (
    select tool, list_contains($baselines::varchar[], tool) as baseline
    from unnest($tools::varchar[]) as names(tool)
),
per_api as (
    select metric, api, tool, avg(value order by run) as mean, true as ran
    from run_values
    group by all
),
filled as (
    select metric, api, tool, case when ran then mean when $missing = 'zero' then 0 end as mean
    from (select distinct metric, api from per_api where mean is not null)
    cross join tools
    left join per_api using (metric, api, tool)
    -- A tool is averaged over the APIs that its experiment does not skip for it.
    anti join (from skipped where $missing <> 'drop-api') using (api, tool)
),
usable as (
    select * from filled
    qualify $missing = 'skip' or bool_and(mean is not null) over (partition by metric, api)
),
per_tool as (
    -- Twelve digits, since z would blow up a rounding error between tools that are level.
    select metric, tool, printf('%.12g', avg(mean order by api))::double as mean
    from usable
    group by metric, tool
),
spreads as (
    select metric, avg(mean order by tool) as centre, stddev_pop(mean order by tool) as deviation,
        min(mean) = max(mean) as level
    from per_tool
    group by metric
),
standardised as (
    select metric, tool,
        case when mean is null then null when level then 0 else (mean - centre) / deviation end as z
    from per_tool join spreads using (metric)
),
challenges (challenge, weight, metrics) as (
    values
        ('fault', 10, [$faults::varchar]),
        ('efficiency', 3, [$faults_auc::varchar, 'operations_auc', 'branch_auc']),
        ('effectiveness', 3, [$faults::varchar, 'operations_covered', 'branch_coverage'])
),
scored as (
    select
        tool, baseline, challenge,
        case when count(z) = count(*) then round(50 + sum(weight * z order by metric), 9) end
            as score,
        list(metric) filter (z is null) as lacking
    from tools
    cross join (select challenge, weight, unnest(metrics) as metric from challenges)
    left join standardised using (metric, tool)
    group by tool, baseline, challenge
),
ranked as (
    select *,
        case when not baseline and score is not null then
            rank() over (partition by challenge, baseline order by score desc nulls last)
        end as place
    from scored
)
select
    tool,
    max(score) filter (challenge = 'fault') as fault_score,
    max(score) filter (challenge = 'efficiency') as efficiency_score,
    max(score) filter (challenge = 'effectiveness') as effectiveness_score,
    max(place) filter (challenge = 'fault') as fault_rank,
    max(place) filter (challenge = 'efficiency') as efficiency_rank,
    max(place) filter (challenge = 'effectiveness') as effectiveness_rank,
    nullif(concat_ws(', ',
        case when fault_rank = 1 then 'Bug Hunter' end,
        case when efficiency_rank = 1 then 'Roadrunner' end,
        case effectiveness_rank when 1 then 'Gold API Tester' when 2 then 'Silver API Tester' end
    ), '') as badges,
    baseline,
    'no average of '
        || nullif(array_to_string(list_sort(list_distinct(flatten(list(lacking)))), ', '), '') as note
from ranked
group by tool, baseline
order by effectiveness_score desc nulls last, fault_score desc nulls last, tool;
