-- The criteria in order, each with the Test Coverage Level that requires it.
create view _store.spec_criteria as
from (values
    (1, 'paths', 1),
    (2, 'operations', 2),
    (3, 'request content types', 3),
    (4, 'response content types', 3),
    (5, 'parameters', 4),
    (6, 'status classes', 4),
    (7, 'parameter values', 5),
    (8, 'status codes', 5),
    (9, 'response properties', 6),
    (10, 'operation flows', 7)
) as criteria (place_in_order, criterion, criterion_level);
