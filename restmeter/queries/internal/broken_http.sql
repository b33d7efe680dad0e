-- Each answer that breaks a rule of HTTP (RFC 9110) by itself. No specification is needed.
create view _store.broken_http as
with verdicts as (
    select
        run_id, seq, operation, status,
        case
            -- A browser's HAR, and so a copy of one, gives a 304 the body from its cache.
            when size > 0 and (status = 204 or status = 304 and log_format not in ('har', 'recorded'))
                -- A proxy reads no body after a 204, so only its length is left to see.
                or status = 204 and regexp_matches(headers, '(?im)^content-length[ \t]*:[ \t]*[1-9]')
                then 'unexpected-body'
            when status = 405 and not _store.has_header(headers, 'allow') then 'missing-allow'
            when method = 'HEAD' or status in (204, 206, 304) or body = '' then null
            when regexp_matches(media_type, '^application/(.*\+)?json$') and not json_valid(body)
                -- A mask may have taken a number's place, and DuckDB refuses half a surrogate pair.
                and not _store.is_masked(body) and not regexp_matches(body, '\\u[dD][89a-fA-F]')
                -- Some logs cut a body and do not say so.
                and strlen(body) >= coalesce(try_cast(
                    regexp_extract(headers, '(?im)^content-length[ \t]*:[ \t]*(\d+)', 1) as bigint
                ), 0)
                then 'malformed-json'
        end as kind
    from _store.judged_answers
)
select
    run_id, seq, operation, kind, status::varchar as field,
    case kind
        when 'unexpected-body' then 'must have no body, but has one or gives its length'
        when 'missing-allow' then 'must list the allowed methods in an Allow header, but has none'
        else 'has a body that is declared as JSON, but is not'
    end as message
from verdicts where kind is not null;
