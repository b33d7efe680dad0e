-- The verdicts on the kept 5XX responses, less those that a rule ignores. Without a cut, the stored
-- counts hold.
create view _store.counted_causes as
with counts as (
    select run_id, label_id, responses, first_seq, first_at
    from _store.verdicts where not _store.is_cut()
    union all
    select run_id, label_id, count(*), min(seq), min(started_at)
    from _store.kept_failures where _store.is_cut()
    group by run_id, label_id
)
select
    verdicts.* exclude (responses, first_seq, first_at),
    counts.responses, counts.first_seq, counts.first_at - origin as first_s
from counts
join _store.verdicts using (run_id, label_id)
join _store.scope using (run_id)
where fault_cause is not null;
