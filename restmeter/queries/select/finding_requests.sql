-- The requests of one run that showed one conformance finding.
select coalesce(list(distinct seq), []) as seqs
from (from _store.broken_promises union all from _store.broken_http union all from _store.broken_lifecycles)
where run_id = $run_id and kind = $kind and field = $field and operation is not distinct from $operation;
