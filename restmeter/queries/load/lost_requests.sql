-- How many requests of the stored run $old are missing from $new. None, if the log only grew.
select count(*) from (
    select started_at, method, path from _store.requests where run_id = $old
    except all
    select started_at, method, path from _store.requests where run_id = $new
);
