-- The documented items that a gate compares, and whether every run of the API tested each. NULL if
-- that is not known. Operations and response properties have checks of their own, status classes
-- repeat the codes, and flows depend on the order of requests.
-- A fixed 5XX and a refusal for credentials are left out.
select
    api, operation, criterion, item,
    case when bool_or(not tested) then false when count(tested) = count(*) then true end as tested,
    -- A request that was refused or that crashed may be dropped, with all that only it tested.
    bool_or(status not in (401, 403) and status < 500) as is_lasting
from main.spec_items
join (select run_id, api, tool, run from _store.scope) using (api, tool, run)
left join (select run_id, seq as first_seq, status from _store.requests) using (run_id, first_seq)
where criterion not in ('paths', 'operations', 'status classes', 'operation flows', 'response properties')
    and not (criterion = 'status codes' and regexp_matches(item, '^(?:40[13]|4XX|5|default)', 'i'))
group by all
order by all;
