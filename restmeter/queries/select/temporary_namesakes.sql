-- The temporary tables and views that have one of the given names, in any letter case.
select table_name as name, if(table_type = 'VIEW', 'view', 'table') as kind
from information_schema.tables
where table_catalog = 'temp' and list_contains(?, lower(table_name));
