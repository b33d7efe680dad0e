-- The APIs that have requests which would match otherwise if letter case were ignored, each with
-- the first such request.
select
    api,
    count(*) as requests,
    first({
        'request': _store.as_text(requests.method) || ' '
            || split_part(_store.as_text(requests.path), '?', 1),
        'matched': matched.method || ' ' || matched.path,
        'any_case': any_case.method || ' ' || any_case.path
    } order by run_id, seq) as example
from _store.requests
join (select run_id, api, spec_id from _store.scope) as scope using (run_id)
join _store.operations as any_case
    on any_case.spec_id = scope.spec_id and any_case.operation_id = any_case_operation_id
left join _store.operations as matched
    on matched.spec_id = scope.spec_id and matched.operation_id = requests.operation_id
where any_case_operation_id is not null
group by api
order by api;
