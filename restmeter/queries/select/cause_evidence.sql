-- How much of the causes rests on estimates, and how many logged errors are no faults. One row.
-- It reads no body, unlike the lists of those causes and errors.
select
    count(*) as causes,
    count(*) filter (evidence in ('response-message', 'status')) as estimated_causes,
    coalesce(sum(responses), 0)::bigint as responses,
    coalesce(sum(estimated_responses), 0)::bigint as estimated_responses,
    (select count(*) from main.logged_errors where not is_fault) as other_errors,
    (select count(*) from main.logged_errors where not is_fault and seq is null) as unplaced_errors
from main.fault_causes;
