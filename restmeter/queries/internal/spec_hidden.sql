-- The items that may have been tested in a header or a body that the study lacks.
create view _store.spec_hidden as
with gaps as (
    select
        run_id, operation_id, status,
        bool_or(request_headers is null) as no_request_headers,
        bool_or(response_headers is null) as no_response_headers,
        bool_or(request_partial and coalesce(regexp_matches(request_type, 'form-'), true))
            as no_form,
        bool_or(case when response_partial then not coalesce(json_valid(response_text), false) end)
            as no_json,
        -- A call's messages are frames still, where they could not be decoded.
        bool_or(case when _store.is_grpc_type(request_type) or request_type is null
            then request_partial or (request_text <> '' and not json_valid(request_text))
        end) as no_request_messages,
        bool_or(case when _store.is_grpc_type(response_type)
            then response_partial or (response_text <> '' and not json_valid(response_text))
        end) as no_response_messages
    from _store.spec_exchanges group by all
)
select distinct run_id, items.item_id
from gaps
join _store.spec_statuses using (run_id, operation_id, status)
join _store.spec_documented as items using (run_id, operation_id)
where case
    when criterion = 'response properties' then (no_json or no_response_messages) and place = response
    when place = 'field' then no_request_messages
    when criterion = 'response content types' then no_response_headers
    when criterion = 'request content types' or place in ('header', 'cookie')
        then no_request_headers
    when place = 'formData' then no_form or no_request_headers
end;
