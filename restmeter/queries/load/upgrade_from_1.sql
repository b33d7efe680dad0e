-- With the tables of schema/ that format 2 added, this turns format 1 into format 2.
-- The runs have no causes or findings until they are labelled again, which their versions show.
alter table _store.runs add column application_code varchar[];
alter table _store.runs add column ignore_case boolean;
alter table _store.runs add column code_include varchar[];
alter table _store.runs add column code_exclude varchar[];
alter table _store.runs add column code_include_regex varchar;
alter table _store.runs add column code_exclude_regex varchar;
alter table _store.runs add column expected_operations varchar[];
alter table _store.runs add column conformance_version integer;
alter table _store.runs add column lacks_bodies boolean;
alter table _store.runs add column survey_version integer;
alter table _store.runs add column inferred_id varchar;
alter table _store.runs add column skipped_tools varchar[];
alter table _store.samplings add column revises_branches boolean;
alter table _store.requests add column any_case_operation_id integer;
alter table _store.requests add column route varchar;
alter table _store.requests add column test_name varchar;
alter table _store.requests add column client varchar;
alter table _store.requests add column request_frames blob;
alter table _store.requests add column request_frames_size bigint;
alter table _store.requests add column response_frames blob;
alter table _store.requests add column response_frames_size bigint;
alter table _store.tallies add column is_reflection boolean default false;
update _store.meta set format_version = 2;
