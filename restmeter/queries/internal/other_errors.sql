-- The logged errors that no count of faults holds: those of a request without a 5XX, and those that
-- a 5XX logged beside its cause, unless they are the cause of another.
create view _store.other_errors as
with counted as (
    select run_id, fault_cause from _store.counted_causes
    union
    select run_id, fault_cause from _store.kept_errors semi join _store.reasons using (run_id, error_id)
)
select * from _store.kept_errors as errors
where fault_cause is not null and not (is_fault and exists (
    from counted where run_id = errors.run_id and fault_cause = errors.fault_cause
));
