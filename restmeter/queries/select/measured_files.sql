-- The source files that a stored run's coverage measured. Format 1 kept them only with their lines.
select coalesce(
    (select any_value(files) from _store.measured_files where run_id = $1),
    (
        select list(distinct file) from _store.code join _store.samplings using (build_id)
        where run_id = $1 and file is not null
    )
);
