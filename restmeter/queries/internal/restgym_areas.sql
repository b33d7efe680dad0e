-- RESTgym's areas. By time: trapezoids between its points, which only an explicit budget limits.
-- By request: the sum of the points up to the budget, over the budget. Either way each point has
-- a weight, and an area is the weighted sum.
create view _store.restgym_areas as
with weighted as (
    select
        points.*,
        case
            when budget_requests is not null then 1 / budget_requests
            when count(*) over (partition by run_id) > 1 then (
                lead(started_at, 1, started_at) over in_time
                - lag(started_at, 1, started_at) over in_time
            ) / 2
        end as weight
    from _store.restgym_points as points join _store.scope using (run_id)
    where coalesce(seq <= budget_requests, elapsed_s <= given_budget_s, true)
    window in_time as (partition by run_id order by started_at, seq)
)
select
    run_id,
    sum(operations_covered * weight order by seq) as operations_auc,
    sum(unique_faults * weight order by seq) as faults_auc,
    sum(branch_coverage * weight order by seq) as branch_auc,
    sum(line_coverage * weight order by seq) as line_auc,
    sum(method_coverage * weight order by seq) as method_auc,
    sum(responses_2xx * weight order by seq) as responses_2xx_auc,
    sum(responses_4xx * weight order by seq) as responses_4xx_auc,
    sum(responses_5xx * weight order by seq) as responses_5xx_auc
from weighted
group by run_id;
