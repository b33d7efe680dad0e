-- Each read that contradicts an earlier delete or creation by the same user. Any other write that
-- ran in between may explain it, whatever its path, and there is then no finding.
create view _store.broken_lifecycles as
with answers as materialized (
    select
        run_id, seq, operation, method, status, target, started_at, responded_at,
        -- The headers that may say whose resource a path names.
        list_sort(list_filter(
            regexp_extract_all(request_headers, '(?im)^[\w-]*(?:' || concat_ws('|',
                'host', 'cookie', 'auth', 'key', 'token', 'session', 'tenant', 'user', 'account',
                'org', 'workspace', 'project'
            ) || ')[^\r\n]*'),
            lambda line: not regexp_matches(line, '(?i)^[\w-]*(srf|idempotency|agent)')
        )) as sender,
        case
            -- A list or a setting is still there after its DELETE, so the path must end in an id.
            when method = 'DELETE' and status in (200, 204) and target = bare_path
                and coalesce(request_size, 0) = 0 and is_surely_matched
                and coalesce(ends_with(rtrim(template, '/'), '}'), regexp_matches(
                    bare_path, '/[^/]*\d[^/]*/?$'
                ) and not regexp_matches(bare_path, '/v[\d.]+/?$'))
                then target
            when method in ('POST', 'PUT') and status = 201 then _store.own_target(
                regexp_extract(headers, '(?im)^location[ \t]*:[ \t]*([^\s#]+)[ \t]*\r?$', 1),
                regexp_extract(request_headers, '(?im)^host[ \t]*:[ \t]*(\S+)', 1)
            )
        end as resource,
        case
            when method <> 'GET' or _store.has_header(headers, 'age') then null  -- from a cache
            when status in (404, 410) then 'created-not-found'
            when status = 200 then 'readable-after-delete'
        end as kind
    from _store.judged_answers
    where method in ('GET', 'DELETE', 'POST', 'PUT') and status in (200, 201, 204, 404, 410)
        and responded_at >= started_at and not _store.is_masked(target)
),
changes as (
    select
        run_id, seq, sender, resource as target, started_at, responded_at,
        case when method = 'DELETE' then 'readable-after-delete' else 'created-not-found' end as kind
    from answers where resource is not null
),
suspects as (
    select reads.*, changes.seq as change_seq, changes.started_at as since
    from (from answers where kind is not null) as reads
    asof join changes
        on reads.run_id = changes.run_id and reads.kind = changes.kind
        and reads.target = changes.target and reads.sender = changes.sender
        and reads.started_at >= changes.responded_at
    where reads.seq > changes.seq
),
-- An empty answer, or one that speaks of deletion, is how some APIs say that a thing is gone.
-- A member that is null or false, such as `deleted_at`, says no such thing.
showing as (
    select run_id, seq
    from _store.requests semi join suspects using (run_id, seq)
    where not regexp_matches(
        regexp_replace(
            _store.whole_body(
                outcome, body_problem, response_body, response_size, response_decoded
            ),
            '"[^"]*"\s*:\s*(null|false)\s*,?', '', 'g'
        ),
        '^\s*(\[\s*\]|\{\s*\}|null|""|false)?\s*$'
        || '|(?i:delet|archiv|remov|trash|terminat|cancel|revok|not.found)'
    )
),
-- A write that was not refused may undo a delete unless it is one, and a creation unless it is one.
-- One that got no answer is given a minute, and one that was only accepted, all the time there is.
writes as (
    select
        run_id, seq, coalesce(started_at, '-inf'::double) as started_at,
        case
            when status = 202 or started_at is null then 'inf'::double
            when _store.api_status(status, outcome) is null or responded_at is null
                then greatest(started_at, responded_at) + 60
            else responded_at
        end as ended_at,
        unnest([
            case when method <> 'DELETE'::blob then 'readable-after-delete' end,
            case when status is distinct from 201 then 'created-not-found' end
        ]) as kind
    from _store.requests
    where run_id in (select run_id from suspects)
        and _store.as_text(method) not in ('GET', 'HEAD', 'OPTIONS')
        and coalesce(status not between 400 and 499, true)
),
busy as (
    select
        run_id, kind, started_at,
        max(ended_at) over so_far as busy_until,
        max(seq) over so_far as last_seq  -- for times that are too coarse to tell the order
    from writes where kind is not null
    window so_far as (partition by run_id, kind order by started_at)
)
select
    suspects.run_id, seq, operation, suspects.kind, '' as field,
    case suspects.kind
        when 'created-not-found'
            then 'did not find what request ' || change_seq || ' had created there'
        else 'still read what request ' || change_seq || ' had deleted'
    end as message
from suspects
asof left join busy
    on suspects.run_id = busy.run_id and suspects.kind = busy.kind
    and suspects.responded_at >= busy.started_at
where coalesce(busy_until <= since and last_seq < change_seq, true)
    and (status <> 200 or (suspects.run_id, seq) in (select (run_id, seq) from showing));
