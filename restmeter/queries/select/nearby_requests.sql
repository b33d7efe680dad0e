-- The requests whose errors may have been taken for that of the request $seq of the run $run_id:
-- its next neighbours, and those that were under way with it.
with near as (
    from _store.requests where run_id = $run_id and seq between $seq - 500 and $seq + 500
),
own as (select started_at, responded_at from near where seq = $seq)
select distinct path, request_body, request_headers
from near, own
where abs(seq - $seq) <= 8
    or (near.started_at <= own.responded_at and near.responded_at >= own.started_at);
