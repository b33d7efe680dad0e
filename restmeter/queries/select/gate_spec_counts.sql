-- The rows of gate_counts for specification coverage, which needs every exchange to be read.
select
    api, tool, run,
    'spec_' || replace(criterion, ' ', '_') as metric, tested as covered, documented as total
from main.spec_coverage
order by all;
