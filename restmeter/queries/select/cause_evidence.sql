-- How much of the causes rests on estimates, and how many logged errors are no faults. One row.
-- It reads no body, unlike the lists of those causes and errors.
with others as materialized (select seq, is_fault from _store.other_errors)
select
    count(*) as causes,
    count(*) filter (evidence in ('response-message', 'status')) as estimated_causes,
    coalesce(sum(responses), 0)::bigint as responses,
    coalesce(sum(estimated_responses), 0)::bigint as estimated_responses,
    (select count(*) from others) as other_errors,
    (select count(*) from others where seq is null) as unplaced_errors,
    (select count(*) from others where is_fault) as side_errors
from main.fault_causes;
