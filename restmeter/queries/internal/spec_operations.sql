-- Each run's operations, less those that the variables spec_tags, spec_paths and skip_deprecated
-- leave out. A path selects itself and all below it, and may hold `*`.
create view _store.spec_operations as
select run_id, api, tool, run, operations.*, method || ' ' || path as operation
from _store.scope join _store.operations using (spec_id)
where coalesce(list_has_any(tags, getvariable('spec_tags')::varchar[]), true)
    and not (deprecated and coalesce(getvariable('skip_deprecated')::boolean, false))
    and (getvariable('spec_paths') is null or exists (
        from (select unnest(getvariable('spec_paths')::varchar[]) as wanted)
        where path || '/' glob replace(rtrim(wanted, '/'), '[', '[[]') || '/*'
    ));
