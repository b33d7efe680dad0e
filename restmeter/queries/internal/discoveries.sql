-- One row for each thing that a run found and a metric counts, at its first sighting. A log need
-- not be in time order, so the time and the position are found separately.
create view _store.discoveries as
select null::integer as run_id, '' as metric, null::double as elapsed_s, null::bigint as seq
where false
union all select run_id, '{count.name}', elapsed_s, seq from _store.{count.name}
;
