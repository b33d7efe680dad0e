-- Each tool's standing by its medians, over the APIs on which every tool has a value.
with medians as (
    -- Twelve digits, so that rounding in the mean of two middle values cannot break a tie.
    select metric, api, tool, printf('%.12g', median(value))::double as middle
    from run_values
    where value is not null
    group by all
),
placed as (
    select
        *,
        rank() over (same_api order by middle desc)
            + (count(*) over (partition by metric, api, middle) - 1) / 2 as place,
        coalesce(100 * (middle / nullif(max(middle) over same_api, 0)), 100) as score
    from medians
    window same_api as (partition by metric, api)
    qualify count(*) over same_api = len($tools::varchar[])
)
select
    metric,
    tool,
    count(*) as apis,
    avg(place) as average_rank,
    avg(score order by api) as normalised_score,
    list(place order by api) as ranks,
    list(api order by api) as ranked_on
from placed
group by metric, tool
order by metric, average_rank, tool;
