-- The cause of each 5XX response, unless a rule ignores it.
create view _store.request_causes as
select run_id, seq, fault_cause, evidence as fault_evidence, is_estimate
from _store.failures join _store.verdicts using (run_id, label_id)
where fault_cause is not null;
