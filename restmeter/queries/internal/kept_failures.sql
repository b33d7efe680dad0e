-- The 5XX responses among the kept requests.
create view _store.kept_failures as
select failures.*
from _store.failures join _store.scope using (run_id)
where (_store.until_s() is null or started_at - origin <= _store.until_s())
    and (_store.max_requests() is null or seq <= budget_requests);
