-- A temporary table or view that has one of the given names, if there is any.
select min(lower(table_name))
from information_schema.tables
where table_catalog = 'temp' and list_contains(?, lower(table_name));
