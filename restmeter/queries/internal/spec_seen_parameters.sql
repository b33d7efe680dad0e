-- The parameters and listed values that were sent. item_id is NULL for the undocumented.
create view _store.spec_seen_parameters as
with arguments as materialized (from _store.spec_arguments),
items as materialized (from _store.spec_documented where step is null),
names as (
    select
        run_id, operation_id, place, key,
        min(first_seq) as first_seq, bool_or(succeeded) as succeeded
    from arguments group by all
),
-- A name belongs to the parameters that claim it; else `tag[]` and `tag[x]` to those that claim
-- `tag`; else to a free-form object.
owners as materialized (
    select names.* exclude (claim, rank), item_id, item, separator
    from (
        select *, unnest([key, split_part(key, '[', 1), '*']) as claim, unnest([1, 2, 3]) as rank
        from names
    ) as names
    left join (select *, unnest(keys) as claim from items)
        using (run_id, operation_id, place, claim)
    where item_id is not null or rank = 3
    qualify rank() over (partition by run_id, operation_id, place, key order by rank) = 1
),
listed as (from items where criterion = 'parameter values'),
pieces as (
    select
        run_id, operation_id, item as parent, separator, arguments.first_seq, arguments.succeeded,
        unnest(case
            when separator is null then [value] else regexp_split_to_array(value, separator)
        end) as piece
    from arguments
    join (
        from owners semi join listed
            on (listed.run_id, listed.operation_id, listed.parent)
                = (owners.run_id, owners.operation_id, owners.item)
    ) using (run_id, operation_id, place, key)
)
select
    run_id, operation_id, 'parameters' as criterion, item_id, place || ' ' || key as item,
    first_seq, succeeded
from owners
-- Every client sends headers and cookies of its own.
where item_id is not null or place in ('query', 'formData')
union all
select
    pieces.run_id, pieces.operation_id, 'parameter values', item_id, pieces.parent || '=' || piece,
    first_seq, succeeded
from pieces
left join listed
    on listed.run_id = pieces.run_id and listed.operation_id = pieces.operation_id
    and listed.parent = pieces.parent
    and value = case when any_case then lower(piece) else piece end
where piece <> '' or pieces.separator is null;
