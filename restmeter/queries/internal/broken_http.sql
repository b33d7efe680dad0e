-- Each answer that breaks a rule of HTTP (RFC 9110) by itself. No specification is needed.
create view _store.broken_http as
with not_json as (
    select run_id, seq, strlen(body) as length
    from (
        select run_id, seq, _store.whole_body(
            outcome, body_problem, response_body, response_size, response_decoded
        ) as body
        from _store.requests
        where status < 500 and regexp_matches(
            _store.as_lines(response_headers),
            '(?im)^content-type[ \t]*:[ \t]*application/([^;,\s]*\+)?json\s*(;|$)'
        )
    )
    where case when body <> '' and not json_valid(body)
        -- A mask may have taken a number's place, and DuckDB refuses half a surrogate pair.
        then not _store.is_masked(body) and not regexp_matches(body, '\\u[dD][89a-fA-F]')
    end
),
verdicts as (
    select
        run_id, seq, operation, status,
        case
            -- A browser's HAR, and so a copy of one, gives a 304 the body from its cache.
            when size > 0 and status = 304 and log_format not in ('har', 'recorded')
                -- A proxy reads no body after a 204, so its length may be all that is left to see.
                or status = 204 and (size > 0 or said_length > 0)
                then 'unexpected-body'
            when status = 405 and not _store.has_header(headers, 'allow') then 'missing-allow'
            when method <> 'HEAD' and status not in (206, 304) and ends_with(media_type, 'json')
                -- Some logs cut a body and do not say so.
                and not_json.length >= coalesce(said_length, 0)
                then 'malformed-json'
        end as kind
    from _store.judged_answers left join not_json using (run_id, seq)
)
select
    run_id, seq, operation, kind, status::varchar as field,
    case kind
        when 'unexpected-body' then 'must have no body, but has one or gives its length'
        when 'missing-allow' then 'must list the allowed methods in an Allow header, but has none'
        else 'has a body that is declared as JSON, but is not'
    end as message
from verdicts where kind is not null;
