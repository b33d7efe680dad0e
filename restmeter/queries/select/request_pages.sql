-- The seqs of the run $run_id as ranges of about $rows stored rows, spacers included, in order.
with weights as (
    select seq, count(*) as stored from _store.requests
    where run_id in ($run_id, -$run_id) group by seq
)
select min(seq) as first_seq, max(seq) as last_seq
from (select seq, (sum(stored) over (order by seq) - 1) // $rows as page from weights)
group by page order by page;
