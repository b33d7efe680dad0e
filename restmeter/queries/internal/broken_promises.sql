-- Each request that breaks the specification, once for each kind and field.
create view _store.broken_promises as
with answers as materialized (
    select
        run_id, seq, operation, status, method, size, media_type, log_format,
        response, documented, media_types, required_headers,
        case when required_headers <> [] then headers end as headers
    from _store.judged_answers join _store.promises using (run_id, operation_id, status)
    where is_surely_matched
)
select run_id, seq, operation, kind, field, message
from (select run_id, kind, field, message, unnest(seqs) as seq from _store.violations)
join answers using (run_id, seq)
union all
select
    run_id, seq, operation, 'undocumented-status', status::varchar,
    'is not among the documented statuses: ' || array_to_string(documented, ', ')
from answers where response is null and documented <> []
union all
select
    run_id, seq, operation, 'undocumented-content-type',
    -- An API may echo whatever type it was asked for.
    response || ' ' || case
        when media_type = '' then 'none'
        when regexp_full_match(
            media_type, '(application|text|image|audio|video|multipart)/[a-z][a-z0-9.+-]{0,80}'
        ) then media_type
        else 'other'
    end,
    'is not among the documented content types: ' || array_to_string(media_types, ', ')
from answers
where size > 0 and method <> 'HEAD' and status not in (204, 206, 304) and media_types <> []
    and not _store.is_masked(media_type)
    and list_filter(
        media_types, lambda name: name = '*/*' or name = media_type or media_type glob name
    ) = []
union all
select run_id, seq, operation, 'missing-header', response || ' ' || name, 'is required, but missing'
from (select *, unnest(required_headers) as name from answers where headers is not null)
where not _store.has_header(headers, name)
    -- Browsers strip these from a HAR.
    and not (log_format = 'har' and name in ('set-cookie', 'authorization'));
