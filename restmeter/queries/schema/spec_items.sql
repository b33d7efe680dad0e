
-- What a specification documents, from openapi/items.py. Paths and operations need no rows here.
-- A field of a gRPC message has its name in `keys`, the way to its values in `step` (`.`, `[]` or
-- `*`), what it is when left out in `value`, and no `opens`. Each of its values has the step `=`.
create table _store.spec_items (
    spec_id varchar not null,
    item_id integer not null,
    operation_id integer not null,
    criterion varchar,  -- NULL for what is documented but not counted, such as an API key.
    item varchar not null,
    place varchar,      -- Where a parameter is sent, or which response holds a property.
    keys varchar[],     -- The names that a parameter may have in a request.
    pattern varchar,    -- Finds a path parameter's value in the decoded path.
    separator varchar,  -- Splits a parameter into values. A regular expression.
    value varchar,      -- A parameter's value.
    any_case boolean,   -- Whether that value is a boolean, which may be in any letter case.
    parent varchar,     -- The item of the object or array that holds a property.
    step varchar,       -- From there: `.name`, `[]` for each element or `*` for each other name.
    opens boolean,      -- Whether the property is some other's parent.
    creator_id integer  -- The operation that a flow begins with.
);
