"""The process in which `serve --demo` simulates the past. Its argument is the number of days."""

import os
import sys

import django

os.nice(3)
django.setup()

from queueadmin.demo.past import fill  # noqa: E402
from queueadmin.demo.team_lead import ask_once  # noqa: E402

fill(int(sys.argv[1]))
ask_once()
