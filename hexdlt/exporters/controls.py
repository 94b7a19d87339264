"""Matches the characters with which users' text could control a terminal, break a line or reverse its direction."""

import re

CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")
