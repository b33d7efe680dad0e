"""Reads experiment.json, in which `restmeter run` says what a results folder is the result of."""

NAME = "experiment.json"
FORMAT = 1
