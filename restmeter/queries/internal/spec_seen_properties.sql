-- The properties of JSON responses. item_id is NULL for the undocumented. The walk enters only what
-- the specification describes further, so no body can make it deep.
create view _store.spec_seen_properties as
with recursive steps as materialized (
    select run_id, operation_id, parent, step, item_id, item, opens
    from _store.spec_documented where opens is not null
),
outlined as (
    select
        run_id, operation_id, response, succeeded, seq, response_text as text,
        -- A long body's names are kept without their values, which would not fit in memory.
        case
            when strlen(text) < 8192 then null
            when json_valid(text) then json_structure(text)::varchar
            else ''
        end as outline
    from _store.spec_exchanges
    join (
        select run_id, operation_id, status, response from _store.spec_statuses
        where (run_id, operation_id, response || ' ')
            in (select (run_id, operation_id, parent) from steps)
    ) using (run_id, operation_id, status)
),
bodies as (
    select
        run_id, operation_id, response, succeeded,
        -- An outline has "JSON" for values of mixed types, and so may lack their names.
        case when not contains(outline, '"JSON"') then outline else text end as response_text,
        min(seq) as first_seq
    from outlined
    group by all
),
walk (run_id, operation_id, item_id, item, is_name, inside, first_seq, succeeded) as (
    select
        run_id, operation_id, null::integer, response || ' ', false,
        case when json_valid(response_text) then response_text end, first_seq, succeeded
    from bodies
    union all
    select
        run_id, operation_id, found_id,
        coalesce(found, parent || case when parent like '% ' then taken[2:] else taken end),
        taken <> '[]', content, min(first_seq), bool_or(succeeded)
    from (
        select
            children.run_id, children.operation_id, children.parent, taken, first_seq, succeeded,
            coalesce(named.item_id, others.item_id) as found_id,
            coalesce(named.item, others.item) as found,
            case when coalesce(named.opens, others.opens) and child[1] in ('{', '[') then child end
                as content
        from (
            select
                run_id, operation_id, item as parent, first_seq, succeeded,
                coalesce('.' || unnest(json_keys(inside)), '[]') as taken,
                unnest(
                    (json_extract(inside, '$.*') || json_extract(inside, '$[*]'))::varchar[]
                ) as child
            from walk where inside is not null
        ) as children
        left join steps as named
            on named.run_id = children.run_id and named.operation_id = children.operation_id
            and named.parent = children.parent and named.step = taken
        left join (from steps where step = '*') as others
            on others.run_id = children.run_id and others.operation_id = children.operation_id
            and others.parent = children.parent and taken <> '[]'
    )
    group by all
)
select
    run_id, operation_id, 'response properties' as criterion, item_id, item,
    min(first_seq) as first_seq, bool_or(succeeded) as succeeded
from walk where is_name group by all;
