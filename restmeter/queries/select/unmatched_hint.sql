-- The APIs most of whose requests fit no operation.
select api, any_value(specs.document) as document, any_value(specs.source) as source,
    coalesce(bool_or(ignore_case), false) as ignore_case,
    sum(tallies.requests) filter (operation_id is null)::bigint as unmatched,
    sum(tallies.requests)::bigint as requests
from _store.tallies
join _store.scope using (run_id)
join _store.specs using (spec_id)
where not is_reflection
group by api
having unmatched * 2 > sum(tallies.requests)
order by api;
