-- One run's exchanges in order, each 5XX with its cause unless a rule ignores it.
select requests.*, fault_cause, evidence as fault_evidence
from _store.kept_requests as requests
left join (
    select seq, fault_cause, evidence
    from _store.failures join _store.verdicts using (run_id, label_id)
    where run_id = $run_id and fault_cause is not null
) using (seq)
where run_id = $run_id
order by seq;
