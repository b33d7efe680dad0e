-- One of RESTgym's aggregate files; the session's budget decides which.
select
    api, tool, run,
    readings.requests as interactions,
    responses_2xx as "2XX",
    responses_4xx as "4XX",
    responses_5xx as "5XX",
    operations_covered as covered_operations,
    unique_faults as "unique_5XX",
    branch_coverage,
    line_coverage,
    method_coverage,
    responses_2xx_auc as "area_2XX",
    responses_4xx_auc as "area_4XX",
    responses_5xx_auc as "area_5XX",
    operations_auc as area_covered_operations,
    faults_auc as "area_unique_5XX",
    branch_auc as area_branch_coverage,
    line_auc as area_line_coverage,
    method_auc as area_method_coverage
from _store.scope join _store.readings using (run_id) left join _store.restgym_areas using (run_id)
where restgym_processes
order by api, tool, run;
