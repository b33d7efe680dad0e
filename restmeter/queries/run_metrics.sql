-- What `restmeter metrics` prints. One row per run, including runs that sent nothing. Areas are in
-- value x seconds, or value x requests under a request budget.
create view run_metrics (
    api,  -- The API tested.
    tool,  -- The tool that sent the requests.
    run,  -- The run's name.
    requests,  -- All requests, answered or not.
    responses_2xx,  -- Answers with a status from 200 to 299.
    responses_3xx,  -- Answers with a status from 300 to 399.
    responses_4xx,  -- Answers with a status from 400 to 499.
    responses_5xx,  -- Answers with a status from 500 to 599.
    unanswered,  -- Requests that the API did not answer.
    operations_covered,  -- Operations that gave a 2XX. NULL without a specification.
    operations_total,  -- Operations in the specification. NULL without one.
    unique_faults,  -- Jaccard buckets of the 5XX bodies.
    fault_signatures,  -- Distinct fault signatures.
    operations_with_5xx,  -- Operations that gave a 5XX. NULL without a specification, and under RESTgym's definitions.
    branch_coverage,  -- Covered over total branches, 0 to 1. NULL if not measured.
    line_coverage,  -- Covered over total lines, 0 to 1. NULL if not measured.
    method_coverage,  -- Covered over total methods, 0 to 1. NULL if not measured.
    operations_auc,  -- The area under operations_covered. Time areas are NULL if the log has no times.
    faults_auc,  -- The area under unique_faults.
    branch_auc,  -- The area under branch_coverage.
    line_auc,  -- The area under line_coverage.
    method_auc,  -- The area under method_coverage.
    definitions,  -- default or restgym.
    budget_s,  -- The time budget in seconds. NULL under a request budget.
    budget_requests  -- The request budget. NULL under a time budget.
) as
with areas as (
    select * from _store.areas where not _store.is_restgym()
    union all by name
    select * from _store.restgym_areas where _store.is_restgym()
),
sizes as (
    select spec_id, count(operation_id) as operations_total
    from _store.specs left join _store.operations using (spec_id)
    group by spec_id
)
select
    api,
    tool,
    run,
    readings.requests,
    responses_2xx,
    responses_3xx,
    responses_4xx,
    responses_5xx,
    unanswered,
    operations_covered,
    operations_total,
    unique_faults,
    fault_signatures,
    _store.by_definitions(operations_with_5xx, null) as operations_with_5xx,
    branch_coverage,
    line_coverage,
    method_coverage,
    operations_auc,
    faults_auc,
    branch_auc,
    line_auc,
    method_auc,
    _store.definitions() as definitions,
    budget_s,
    budget_requests
from _store.scope
join _store.readings using (run_id)
left join areas using (run_id)
left join sizes using (spec_id)
order by api, tool, run;
