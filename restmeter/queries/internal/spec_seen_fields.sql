-- The fields of gRPC messages that were set, and their enum and boolean values. A field that the
-- wire leaves out for being zero is not set, but has that value. item_id is NULL for an enum's
-- number that has no name.
create view _store.spec_seen_fields as
with recursive items as materialized (
    from _store.spec_documented where step is not null and opens is null and creator_id is null
),
fields as materialized (
    select *, (run_id, operation_id, item) in (select (run_id, operation_id, parent) from items)
        as is_parent
    from items where step <> '='
),
bodies as (
    select run_id, operation_id, place, text, min(seq) as first_seq, bool_or(succeeded) as succeeded
    from (
        select
            run_id, operation_id, seq, succeeded,
            unnest(['field', '200']) as place,
            unnest([request_text, case when status = 200 then response_text end]) as text
        from _store.spec_exchanges semi join fields using (run_id, operation_id)
    )
    where json_valid(text)
    group by all
),
-- A row for each field that was set, and one for each of its values that has items below it.
walk (run_id, operation_id, item_id, item, criterion, inside, first_seq, succeeded) as (
    select
        run_id, operation_id, null::integer, place || ' ', null::varchar,
        unnest(case when text[1] = '[' then json_extract(text, '$[*]')::varchar[] else [text] end),
        first_seq, succeeded
    from bodies
    union all
    select run_id, operation_id, item_id, item, criterion, inside, min(first_seq), bool_or(succeeded)
    from (
        select
            run_id, operation_id, item, criterion, first_seq, succeeded,
            case when child is not null then item_id end as item_id,
            unnest(case
                when not is_parent then [null]
                when child is null then [to_json(value)::varchar]
                when step = '[]' then json_extract(child, '$[*]')::varchar[]
                when step = '*' then json_extract(child, '$.*')::varchar[]
                else [child]
            end) as inside
        from (
            select
                fields.*, walk.first_seq, walk.succeeded,
                json_extract(inside, '/' || keys[1])::varchar as child
            from walk join fields
                on (fields.run_id, fields.operation_id, fields.parent)
                    = (walk.run_id, walk.operation_id, walk.item)
            where inside[1] = '{'
        )
        where child is not null or value is not null
    )
    group by all
),
listed as (from items where step = '=')
select run_id, operation_id, criterion, item_id, item, min(first_seq), bool_or(succeeded)
from walk where item_id is not null group by all
union all
select
    run_id, operation_id, seen.criterion, listed.item_id, parent || '=' || value,
    min(first_seq), bool_or(succeeded)
from (
    select
        run_id, operation_id, parents.criterion, parent, inside ->> '$' as value, first_seq, succeeded
    from (select *, item as parent from walk where inside is not null)
    join (select distinct run_id, operation_id, parent, criterion from listed) as parents
        using (run_id, operation_id, parent)
) as seen
left join listed using (run_id, operation_id, parent, value)
group by all;
