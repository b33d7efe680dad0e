-- All that the audit finds, each with its usual severity. How runs were made is compared last, and
-- only among those that count: they have no error, and their experiment does not skip them.
create view _store.findings as
with checks (name, usual_severity) as (
    values
        ('{check.name}', '{check.severity}'),
),
found as materialized (
    select
        run_id, coalesce(name, 'other') as name, message,
        coalesce(usual_severity, 'warning') as usual_severity
    from _store.audit_findings left join checks on code = name
),
counted as materialized (
    select run_id, api, tool, concat_ws('/', api, tool, run) as name
    from _store.scope
    anti join (from found where _store.severity(name, usual_severity) = 'error') using (run_id)
    anti join _store.skipped_runs using (run_id)
    where api <> 'unknown'
),
-- The norm is the commonest value, or else that of the first run by name.
norms as (
    select *, first(value) over commonest as norm, first(name) over commonest as other
    from (
        select *, count(*) over (partition by among_api, among_tool, subject, fact, value) as alike
        from _store.setup_traits join counted using (run_id)
    )
    window commonest as (partition by among_api, among_tool, subject, fact order by alike desc, name)
),
unlike as (
    select
        run_id,
        case subject when 'machine' then 'mixed-machines' else 'mixed-setups' end as code,
        format(
            'The {} {} is {} here, but {} in {}.',
            case subject
                when 'run' then 'version of' when 'api' then 'API''s' else subject || '''s'
            end,
            fact, _store.unlike_part(value, norm), _store.unlike_part(norm, value), other
        ) as sentence
    from norms
    -- What memory a machine reports varies a little from one boot to the next.
    where value <> norm and not coalesce(
        subject = 'machine' and fact = 'memory_gb'
            and abs(try_cast(value as double) / try_cast(norm as double) - 1) < 0.02,
        false
    )
    qualify row_number() over (partition by run_id, subject, fact order by among_tool nulls last) = 1
),
-- The norm of the load is its lower median, in a run's own pair and on its API.
loads as (
    select
        *,
        quantile_disc(load, 0.5) over (partition by api, tool) as of_pair,
        quantile_disc(load, 0.5) over (partition by api) as of_api
    from (
        select counted.*, {'busy': busy, 'name': name, 'own_share': own_share} as load
        from counted join _store.loads using (run_id)
    )
),
unlike_loads as (
    select run_id, 'mixed-machines' as code, format(
        'The machine''s CPUs were {:.0f}% busy here, but {:.0f}% in {}.',
        100 * load.busy, 100 * norm.busy, norm.name
    ) as sentence
    from (
        select
            run_id, load,
            coalesce(getvariable('check_max_load_difference')::double, 0.4) as bound,
            case
                when abs(load.busy - of_pair.busy) > bound then of_pair
                -- One tool may simply work harder than another.
                when greatest(
                    load.busy - load.own_share - of_api.busy,
                    of_api.busy - of_api.own_share - load.busy
                ) > bound then of_api
            end as norm
        from loads
    )
    where norm.busy is not null
),
own_facts as (from _store.provenance join counted using (run_id) where subject = 'run'),
sentences as (
    from unlike
    union all
    from unlike_loads
    union all
    select run_id, 'mixed-setups', format('While it ran, {} changed.', value)
    from own_facts where fact = 'changed_during_run'
    union all
    select run_id, 'mixed-setups', format(
        'Its seed, {}, is also that of {}, so it may only repeat that run.',
        value, min(name) over same_seed
    )
    from own_facts where fact = 'seed'
    window same_seed as (partition by api, tool, value)
    qualify name <> min(name) over same_seed
)
from found
union all
select run_id, name, string_agg(sentence, ' ' order by sentence), usual_severity
from sentences join checks on code = name
group by run_id, name, usual_severity;
