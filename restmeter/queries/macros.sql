-- Session variables choose the definitions, the budget and the runs. Unset, they change nothing.
create or replace macro _store.definitions() as
    coalesce(lower(getvariable('definitions')::varchar), _store.stored_definitions())
        ::enum('default', 'restgym')::varchar;
create or replace macro _store.is_restgym() as _store.definitions() = 'restgym';
create or replace macro _store.until_s() as getvariable('until_s')::double;
create or replace macro _store.max_requests() as getvariable('max_requests')::varchar;
create or replace macro _store.is_cut() as
    _store.until_s() is not null or _store.max_requests() is not null;

-- The status that the API itself gave, and the status that counts under the chosen definitions.
create or replace macro _store.api_status(status, outcome) as
    case when outcome in ('answered', 'cut') then status end;
create or replace macro _store.counted_status(status, outcome) as
    case when _store.is_restgym() then status else _store.api_status(status, outcome) end;
create or replace macro _store.by_definitions(default_label, restgym_label) as
    case when _store.is_restgym() then restgym_label else default_label end;

-- Bytes as text: themselves if they are UTF-8, else with \xNN escapes.
create or replace macro _store.as_text(bytes) as coalesce(try(decode(bytes)), bytes::varchar);
create or replace macro _store.as_lines(bytes) as
    coalesce(try(decode(bytes)), replace(bytes::varchar, '\x0D\x0A', chr(13) || chr(10)));
create or replace macro _store.as_time(epoch_s) as try(make_timestamp((epoch_s * 1e6)::bigint));
create or replace macro _store.share(part, whole) as part / nullif(whole, 0);

-- The test that a request's headers name. The header's value may be percent-encoded.
create or replace macro _store.decoded(text) as coalesce(try(url_decode(text)), text);
create or replace macro _store.test_in(headers) as _store.decoded(nullif(trim(regexp_extract(
    _store.as_lines(headers), '(?im)^x-restmeter-test[ \t]*:([^\r\n]*)', 1
)), ''));

-- The audit. A check's severity follows the variables that list it.
create or replace macro _store.severity(name, usual) as case
    when list_contains(getvariable('check_off')::varchar[], name) then 'off'
    when list_contains(getvariable('check_error')::varchar[], name) then 'error'
    when list_contains(getvariable('check_warning')::varchar[], name) then 'warning'
    else usual
end;
-- A value in short, beside another: the start of a hash, or of a long text what leads up to the
-- first difference and what follows it.
create or replace macro _store.excerpt(text, start) as regexp_replace(
    concat(
        case when start > 1 then '...' end,
        text[start:start + 59],
        case when length(text) > start + 59 then '...' end
    ),
    '\s', ' ', 'g'
);
create or replace macro _store.unlike_part(text, other) as case
    when starts_with(text, 'sha256:') and text[:19] <> other[:19] then text[:19]
    when greatest(length(text), length(other)) <= 60 then _store.excerpt(text, 1)
    else _store.excerpt(text, greatest(1, list_position(list_transform(
        list_zip(string_split(text, ''), string_split(other, '')),
        lambda both_chars: both_chars[1] is distinct from both_chars[2]
    ), true) - 20))
end;

-- gRPC. These are the twins of `is_grpc` and `grpc_status` in grpc_calls.py.
create or replace macro _store.is_grpc_type(media_type) as
    regexp_matches(media_type, '^application/grpc(\+|$)');
create or replace macro _store.grpc_status_in(headers) as list_transform(
    regexp_extract_all(_store.as_lines(headers), '(?im)^grpc-status[ \t]*:[ \t]*([^\r\n]*)', 1),
    lambda code: case
        when regexp_full_match(rtrim(code), '[0-9]{1,9}') then try_cast(code as integer) else 2
    end
)[-1];
-- Whether a path, as bytes or as text, starts with REFLECTION_PATH.
create or replace macro _store.is_reflection(path) as
    coalesce(path >= '/grpc.reflection.' and path < '/grpc.reflection/', false);

-- What an error's body says: a JSON field that is meant for that, a page's heading, or all of it.
create or replace macro _store.message_in(body) as coalesce(
    list_filter(
        json_extract_string(case when json_valid(body) then body end, [
            '$.message', '$.detail', '$.error.message', '$.error_description',
            '$.errors[0].message', '$.errors[0].detail', '$.errors[0].title', '$.title', '$.error'
        ]),
        lambda field: field <> ''
    )[1],
    nullif(regexp_extract(body, '(?is)<(?:title|h1)[^>]*>([^<]*)', 1), ''),
    body
);

-- Code coverage. Go's profiles count named statements as their lines, and list the source's as SPAN.
create or replace macro _store.is_source_line(kind, name) as
    kind = 'SPAN' or (kind = 'LINE' and name is null);
create or replace macro _store.code_path(file, package, class) as
    coalesce(file, concat(replace(package, '.', '/') || '/', class, '.java'));
create or replace macro _store.is_filtered(include_regex, exclude_regex) as
    coalesce(include_regex <> '' or exclude_regex <> '', false);

-- What stands in for an operation without a specification: the path, less its parts with a digit.
create or replace macro _store.endpoint(method, path) as
    _store.as_text(method) || ' '
    || regexp_replace(split_part(_store.as_text(path), '?', 1), '/[^/]*\d[^/]*', '/*', 'g');

-- Conformance. A header's name is given in lower case. `is_masked` is the twin of hidden_values.py.
create or replace macro _store.has_header(headers, name) as
    regexp_matches(headers, '(?im)^' || regexp_escape(name) || '[ \t]*:');
create or replace macro _store.is_masked(text) as
    regexp_matches(text, '\*\*\*|anon_[0-9a-f]{16}|(?i:\[(filtered|redacted|masked)\])|\x{FFFD}');
-- The text of an answer's body, or NULL unless the log holds all of it.
create or replace macro _store.whole_body(outcome, problem, bytes, size, decoded) as
    case when outcome = 'answered' and problem is null and octet_length(bytes) >= coalesce(size, 0)
        then ltrim(coalesce(decoded, try(decode(bytes))), chr(65279))
    end;
-- The request target that a link leads to, or NULL if it is relative or names another host.
create or replace macro _store.own_target(link, host) as case
    when regexp_matches(link, '^/[^/]') then link
    when lower(regexp_extract(link, '(?i)^https?://([^/]+)/', 1)) = nullif(lower(host), '')
        then regexp_replace(link, '(?i)^https?://[^/]+', '')
end;
