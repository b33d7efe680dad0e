-- Each tool's place on each API and metric, by its median. Level tools share a place.
with medians as (
    -- Twelve digits, so that rounding in the mean of two middle values cannot break a tie.
    select api, metric, tool, printf('%.12g', median(value))::double as middle
    from run_values
    where value is not null and list_contains($tools::varchar[], tool)
    group by all
)
select api, metric, tool, rank() over (partition by api, metric order by middle desc) as place
from medians
order by api, metric, place, tool;
