-- The distinct names and values that each operation was sent, decoded. Headers, cookies and forms
-- are read only for the operations that document some.
create view _store.spec_arguments as
with parameters as materialized (
    from _store.spec_documented where criterion = 'parameters'
),
exchanges as not materialized (
    select exchanges.*, places
    from _store.spec_exchanges as exchanges
    join (select run_id, operation_id, list(distinct place) as places from parameters group by all)
        using (run_id, operation_id)
),
pairs as (
    select run_id, operation_id, seq, succeeded, 'query' as place,
        unnest(string_split(substr(target, strpos(target, '?') + 1), '&')) as pair
    from _store.spec_exchanges where contains(target, '?')
    union all
    select run_id, operation_id, seq, succeeded, 'formData', unnest(string_split(request_text, '&'))
    from exchanges
    where list_contains(places, 'formData') and request_type = 'application/x-www-form-urlencoded'
    union all
    select run_id, operation_id, seq, succeeded, 'cookie', unnest(regexp_split_to_array(
        array_to_string(
            regexp_extract_all(request_headers, '(?im)^cookie[ \t]*:[ \t]*([^\r\n]*)', 1), ';'
        ), '\s*;\s*'
    ))
    from exchanges where list_contains(places, 'cookie')
),
encoded as (
    select
        run_id, operation_id, place,
        case when place = 'cookie' then pair else replace(pair, '+', ' ') end as text,
        split_part(text, '=', 1) as key,
        substr(text, length(key) + 2) as value,
        min(seq) as first_seq,
        bool_or(succeeded) as succeeded
    from pairs where pair <> '' group by all
),
fields as (
    select run_id, operation_id, seq, succeeded, 'header' as place,
        unnest(regexp_extract_all(request_headers, '(?m)^([^:\s]+)[ \t]*:[^\r\n]*', 1)) as key,
        unnest(regexp_extract_all(request_headers, '(?m)^[^:\s]+[ \t]*:[ \t]*([^\r\n]*)', 1))
            as value
    from exchanges where list_contains(places, 'header')
    union all
    select run_id, operation_id, seq, succeeded, 'formData',
        regexp_extract(part, '(?i)[;\s]name="?([^";\r\n]*)', 1),
        regexp_extract(part, '\n\r?\n([^\r\n]*)', 1)
    from (
        select run_id, operation_id, seq, succeeded, unnest(regexp_extract_all(
            request_text, '(?im)^content-disposition:(?:[^\r\n]+\r?\n)+\r?\n[^\r\n]*'
        )) as part
        from exchanges
        where list_contains(places, 'formData') and request_type = 'multipart/form-data'
    )
    union all
    select run_id, operation_id, seq, succeeded, 'path', keys[1],
        case when pattern is not null
            then replace(regexp_extract(path, pattern, 1), chr(1), '/')
        end
    from _store.spec_exchanges join parameters using (run_id, operation_id) where place = 'path'
)
select
    run_id, operation_id, place,
    coalesce(try(url_decode(key)), key) as key,
    coalesce(try(url_decode(value)), value) as value,
    first_seq, succeeded
from encoded
union all
select
    run_id, operation_id, place,
    case when place = 'header' then lower(key) else key end,
    case when place = 'header' then rtrim(value) else value end, min(seq), bool_or(succeeded)
from fields group by all;
