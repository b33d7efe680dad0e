-- One row per run and fault cause, with the first request that showed it.
select
    scope.api, scope.tool, scope.run, fault_cause, min(description) as description,
    sum(responses)::bigint as responses, min(first_s) as first_seen_s, min(first_seq) as first_seq
from _store.counted_causes join _store.scope using (run_id)
group by all
order by api, first_seen_s, first_seq, tool, run;
